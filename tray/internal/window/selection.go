package window

import (
	"maps"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/outbox/outbox/internal/queue"
)

// selection is the chosen rows of the queue, by id. It is never changed, so the background may read it.
type selection struct {
	ids    map[queue.ID]bool
	cursor queue.ID // the row that was picked last, whose details are shown
	start  queue.ID // where a range starts
}

func only(id queue.ID) *selection {
	return &selection{ids: map[queue.ID]bool{id: true}, cursor: id, start: id}
}

func setOf(ids []queue.ID) map[queue.ID]bool {
	set := make(map[queue.ID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// picking is the selection after a click on a row: Shift takes a range, and Ctrl adds or removes the row.
func (s *selection) picking(rows []queue.ID, row int, held fyne.KeyModifier) *selection {
	id, start := rows[row], slices.Index(rows, s.start)
	switch {
	case held&fyne.KeyModifierShift != 0 && start >= 0:
		return &selection{setOf(rows[min(start, row) : max(start, row)+1]), id, s.start}
	case held&fyne.KeyModifierShortcutDefault == 0:
		return only(id)
	}
	ids := map[queue.ID]bool{id: true}
	maps.Copy(ids, s.ids)
	if s.ids[id] && len(ids) > 1 {
		delete(ids, id)
	}
	return (&selection{ids, id, id}).within(rows)
}

// within drops the rows that are no longer listed. With none left, it is empty.
func (s *selection) within(rows []queue.ID) *selection {
	kept := s.of(rows)
	switch {
	case len(kept) == 0:
		return new(selection)
	case !slices.Contains(kept, s.cursor):
		return &selection{setOf(kept), kept[0], kept[0]}
	}
	return &selection{setOf(kept), s.cursor, s.start}
}

// of lists the chosen ones among some rows, in their order.
func (s *selection) of(rows []queue.ID) (chosen []queue.ID) {
	for _, id := range rows {
		if s.ids[id] {
			chosen = append(chosen, id)
		}
	}
	return chosen
}

// next selects the first row below the cursor that is not chosen or, failing that, the nearest one above.
func (s *selection) next(rows []queue.ID) *selection {
	at := max(0, slices.Index(rows, s.cursor))
	above := slices.Clone(rows[:at])
	slices.Reverse(above)
	for _, id := range slices.Concat(rows[at:], above) {
		if !s.ids[id] {
			return only(id)
		}
	}
	return new(selection)
}
