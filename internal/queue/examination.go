package queue

// Examination is what can be learnt of an outbox without changing it.
type Examination struct {
	// Err is why the database cannot be read. Of the rest, only Sender and Stuck are then known.
	Err error
	Status

	Stuck      bool              // there is a sender, and it does not answer
	Jobs       int               // how many are enabled
	LostBodies []ID              // unfinished items whose body's file is gone or cut short
	Unreached  map[Origin]string // the backends that failed a probe just now, with the cause
}
