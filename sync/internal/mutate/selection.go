package mutate

import (
	"slices"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
)

// pageSize bounds how many items are in memory, and how many one transaction of a long operation acts on.
const pageSize = 1000

// NextPage reads the next of the selected items, and moves the selection past them.
// Named items all come at once. A filter picks only among the unfinished.
func NextPage(tx *store.Tx, which *queue.Selection) (items []queue.Item, more bool, err error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(which.IDs))) {
		it, err := tx.Item(id)
		if err != nil {
			return nil, false, err
		}
		items = append(items, it)
	}
	if len(items) > 0 {
		return items, false, nil
	}
	filter := which.Filter
	if len(filter.States) == 0 {
		filter.States = queue.UnfinishedStates
	}
	filter.Limit, filter.States = pageSize, slices.DeleteFunc(slices.Clone(filter.States), queue.State.Finished)
	if len(filter.States) == 0 {
		return nil, false, queue.Invalidf("items that are done or cancelled cannot be changed")
	}
	items, err = tx.Items(filter)
	if len(items) > 0 {
		which.Filter.After = items[len(items)-1].ID
	}
	return items, len(items) == pageSize, err
}

// Each visits all the selected items.
func Each(tx *store.Tx, which queue.Selection, visit func(queue.Item) error) error {
	for {
		items, more, err := NextPage(tx, &which)
		if err != nil {
			return err
		}
		for _, it := range items {
			if err := visit(it); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
	}
}
