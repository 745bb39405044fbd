package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/sync/internal/records"
)

// Failures sorts what needs attention by backend or, where there is none, by job.
// If that makes more than most groups, they come as one.
func (c Items) Failures(ctx context.Context, most int) ([]view.FailureGroup, error) {
	return records.Read(ctx, c.db, func(r *records.Reader) ([]view.FailureGroup, error) {
		groups, total, err := countFailures(r)
		if err != nil {
			return nil, err
		}
		if len(groups) > most {
			groups = []view.FailureGroup{{Count: total, Which: needingAttention("")}}
		}
		for i := range groups {
			if err := findOldest(r, &groups[i]); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(groups, func(a, b view.FailureGroup) int { return cmp.Compare(a.Oldest.ID, b.Oldest.ID) })
		return groups, nil
	})
}

func needingAttention(origin queue.Origin) queue.Selection {
	return queue.Selection{Filter: queue.Filter{States: queue.AttentionStates, Origin: origin}}
}

func countFailures(r *records.Reader) (groups []view.FailureGroup, total int, err error) {
	byOrigin, err := r.CountsByOrigin()
	if err != nil {
		return nil, 0, err
	}
	for origin, counts := range byOrigin {
		total += counts.Attention()
		if origin != "" && counts.Attention() > 0 {
			scope := queue.Scope{Origin: origin}
			groups = append(groups, view.FailureGroup{Scope: scope, Count: counts.Attention(), Which: needingAttention(origin)})
		}
	}
	if byOrigin[""].Attention() == 0 {
		return groups, total, nil
	}
	local, err := r.LocalFailures()
	for scope, ids := range local {
		groups = append(groups, view.FailureGroup{Scope: scope, Count: len(ids), Which: queue.Selection{IDs: ids}})
	}
	return groups, total, err
}

func findOldest(r *records.Reader, group *view.FailureGroup) (err error) {
	ids := group.Which.IDs
	if len(ids) == 0 {
		filter := group.Which.Filter
		filter.Limit = 1
		ids, err = r.IDs(filter)
	}
	if len(ids) == 0 {
		return err
	}
	if group.Oldest, err = r.View(ids[0]); err != nil {
		return err
	}
	backend, err := r.Backend(group.Oldest.Origin)
	group.Backend = view.NewBackend(backend, nil)
	return err
}
