package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/outbox/outbox/internal/queue"
)

// Troubles sorts what needs attention by backend or, where there is none, by job.
// If that makes more than most, they come as one.
func (c *Control) Troubles(ctx context.Context, most int) ([]queue.Trouble, error) {
	return read(ctx, c, func(r *reader) ([]queue.Trouble, error) {
		troubles, total, err := r.countTroubles()
		if len(troubles) > most {
			troubles = []queue.Trouble{{Count: total, Which: needingAttention("")}}
		}
		for i := 0; i < len(troubles) && err == nil; i++ {
			err = r.findOldest(&troubles[i])
		}
		slices.SortFunc(troubles, func(a, b queue.Trouble) int { return cmp.Compare(a.Oldest.ID, b.Oldest.ID) })
		return troubles, err
	})
}

func needingAttention(origin queue.Origin) queue.Selection {
	return queue.Selection{Filter: queue.Filter{States: queue.AttentionStates, Origin: origin}}
}

func (r *reader) countTroubles() (troubles []queue.Trouble, total int, err error) {
	byOrigin, err := r.CountsByOrigin()
	for origin, counts := range byOrigin {
		if total += counts.Attention(); origin != "" && counts.Attention() > 0 {
			troubles = append(troubles, queue.Trouble{Scope: queue.Scope{Origin: origin}, Count: counts.Attention(), Which: needingAttention(origin)})
		}
	}
	if err != nil || byOrigin[""].Attention() == 0 {
		return troubles, total, err
	}
	local, err := r.LocalTrouble()
	for scope, ids := range local {
		troubles = append(troubles, queue.Trouble{Scope: scope, Count: len(ids), Which: queue.Selection{IDs: ids}})
	}
	return troubles, total, err
}

func (r *reader) findOldest(t *queue.Trouble) (err error) {
	ids, filter := t.Which.IDs, t.Which.Filter
	if filter.Limit = 1; len(ids) == 0 {
		if ids, err = r.IDs(filter); len(ids) == 0 {
			return err
		}
	}
	if t.Oldest, err = r.item(ids[0]); err == nil {
		t.Backend, err = r.backend(t.Oldest.Origin)
	}
	return err
}
