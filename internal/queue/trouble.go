package queue

// Trouble is a set of paused and failed items that are told of, and retried, together.
type Trouble struct {
	Scope   Scope
	Count   int
	Oldest  Item
	Backend Backend   // of the oldest
	Which   Selection // picks them all
}

// Scope is what the items of a [Trouble] have in common. With every field empty, it is the whole outbox.
type Scope struct {
	Origin Origin
	Job    string // of items with no backend
	Kind   Kind   // of items with neither
}
