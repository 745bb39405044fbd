package store

import "github.com/outbox/outbox/internal/queue"

const fileColumns = "url, size, mod_time, birth, sum, gone, owned, attempted, first_item, last_item"

func fileFields(f *queue.File) args {
	return args{&f.URL, &f.Size, &f.ModTime, &f.Birth, &f.Sum, &f.Gone, &f.Owned, &f.Attempted, (*int64)(&f.FirstItem), (*int64)(&f.LastItem)}
}

// Files lists what a folder job has seen.
func (s Snapshot) Files(job string) ([]queue.File, error) {
	return collect(rows(s.session, fileFields, "SELECT "+fileColumns+" FROM files WHERE job = ?", job), 0)
}

// File finds what a folder job knows of the file that goes to a URL, or returns nil.
func (s Snapshot) File(job, url string) (*queue.File, error) {
	return first(rows(s.session, fileFields, "SELECT "+fileColumns+" FROM files WHERE job = ? AND url = ?", job, url))
}

// PutFile saves what a folder job knows of a file.
func (tx *Tx) PutFile(job string, f queue.File) error {
	return tx.exec("REPLACE INTO files ("+fileColumns+", job) VALUES "+placeholders(fileColumns+", job"), append(fileFields(&f), job)...)
}

// MarkGone notes that a folder job's file is no longer there.
func (tx *Tx) MarkGone(job, url string) error {
	return tx.exec("UPDATE files SET gone = 1 WHERE job = ? AND url = ?", job, url)
}
