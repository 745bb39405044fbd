package home

import (
	"cmp"
	"os"
)

// maxLog is the size at which the log is moved aside, in place of the one before.
const maxLog = 2 << 20

// LogWriter appends to the log. It opens the file for each write, so any number of processes can share and rotate it.
type LogWriter struct{ Dir Dir }

func (w LogWriter) Write(line []byte) (int, error) {
	if w.isFull() {
		w.rotate()
	}
	file, err := os.OpenFile(w.Dir.Log(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, cmp.Or(err, file.Close())
}

func (w LogWriter) isFull() bool {
	info, err := os.Stat(w.Dir.Log())
	return err == nil && info.Size() >= maxLog
}

// rotate leaves a failure to the next write.
func (w LogWriter) rotate() {
	unlock, _ := w.Dir.TryLock(LogLock)
	if unlock == nil {
		return
	}
	defer unlock()
	if w.isFull() { // another process may just have done it
		_ = os.Rename(w.Dir.Log(), w.Dir.Log()+".1")
	}
}
