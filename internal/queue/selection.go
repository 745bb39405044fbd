package queue

import (
	"slices"
	"strings"
)

// Filter picks items. The zero value of a field matches everything.
type Filter struct {
	Owner  ExtensionID
	States []State
	Origin Origin
	Job    string
	Group  string
	Cause  CauseID
	Search string // text in its label, job, group, URL or detail, in either letter case
	Except Kind   // a kind to leave out
	Newest bool   // list the newest first
	After  ID     // only the items that come after it: the last id of the page before
	Limit  int
}

// Selection picks the items to act on: those with the given ids or, with none, all that match the filter.
type Selection struct {
	IDs    []ID
	Filter Filter
}

// Sweeping reports whether the user picked the items by neither id nor state, and so may not know what is among them.
func (s Selection) Sweeping() bool { return len(s.IDs) == 0 && len(s.Filter.States) == 0 }

// Matches reports whether the filter picks an item by its state, owner, backend, job, group, cause and id.
func (f Filter) Matches(it Item) bool {
	return (len(f.States) == 0 || slices.Contains(f.States, it.State)) &&
		(f.Owner == "" || f.Owner == it.Owner) &&
		(f.Origin == "" || f.Origin == it.Origin) &&
		(f.Job == "" || strings.EqualFold(f.Job, it.Job)) &&
		(f.Group == "" || f.Group == it.Group) &&
		(f.Cause == "" || f.Cause == it.Failure.Cause) &&
		it.ID > f.After
}
