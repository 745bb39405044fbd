package queue

// File is what a folder job knows of one file.
type File struct {
	URL       string
	Size      int64
	ModTime   int64 // in nanoseconds
	Birth     int64 // what tells it from another file of the same name
	Sum       []byte
	Gone      bool   // it was removed, so whatever takes its name next is another file
	Owned     bool   // what the server has under its name came from it
	Attempted []byte // the Sum of the last version that was sent, with or without an answer

	FirstItem, LastItem ID // its first and its latest upload
}

// GuardHeader with the value "*" marks an upload that must not overwrite anything.
// Removing it is how the user says that it may.
const GuardHeader = "If-None-Match"
