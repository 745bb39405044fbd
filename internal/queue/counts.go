package queue

// Counts is how many items are in each state.
type Counts map[State]int

// Add adds more to c.
func (c Counts) Add(more Counts) {
	for state, n := range more {
		c[state] += n
	}
}

// Waiting counts what will be done with no help.
func (c Counts) Waiting() int { return c[Pending] + c[Running] }

// Attention counts what needs the user.
func (c Counts) Attention() int { return c[Paused] + c[Failed] }

// Unfinished is the number on the icon.
func (c Counts) Unfinished() int { return c.Waiting() + c.Attention() }
