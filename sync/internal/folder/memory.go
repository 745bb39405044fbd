package folder

import (
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/outbox/outbox/internal/queue"
)

// quiet is how long a file must have stood still to count as written. FAT keeps times to 2 s.
const quiet = 2 * time.Second

// Found is a file as a survey saw it.
type Found struct {
	Path     string // on the disk
	Relative string // under the folder, with slashes
	URL      string
	Size     int64
	ModTime  time.Time
	Birth    int64

	seen sighting
}

// Continues reports whether the file is a later version of a known one, and so may overwrite it.
// Editors save by putting a new file in the old one's place, which only a watcher can tell from a swap.
// In doubt it says no: a conflict costs the user a moment, and a wrong yes costs them a file.
func (f Found) Continues(known queue.File) bool {
	switch {
	case known.Gone || f.seen.removed:
		return false
	case f.Birth == known.Birth:
		return true
	}
	return f.seen.created && f.ModTime.UnixNano() >= known.ModTime
}

// sighting is what has been seen of a name since its file was last queued.
type sighting struct {
	created, removed bool
	at               time.Time

	size       int64
	modTime    time.Time
	stillSince time.Time
}

// memory holds the sightings of the files that are on their way to being queued.
type memory struct {
	mu     sync.Mutex
	byPath map[string]sighting
}

func (m *memory) update(path string, change func(*sighting)) sighting {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byPath == nil {
		m.byPath = map[string]sighting{}
	}
	s := m.byPath[path]
	change(&s)
	s.at = time.Now()
	m.byPath[path] = s
	return s
}

func (m *memory) witness(event fsnotify.Event) {
	if event.Has(fsnotify.Create | fsnotify.Remove) {
		m.update(event.Name, func(s *sighting) {
			s.created, s.removed = event.Has(fsnotify.Create), s.removed || event.Has(fsnotify.Remove)
		})
	}
}

// settled goes by the file's own time, unless that is in the future, as a camera's can be.
func (m *memory) settled(found *Found) bool {
	now := time.Now()
	found.seen = m.update(found.Path, func(s *sighting) {
		if s.size != found.Size || !s.modTime.Equal(found.ModTime) {
			s.size, s.modTime, s.stillSince = found.Size, found.ModTime, now
		}
	})
	if found.ModTime.After(now) {
		return now.Sub(found.seen.stillSince) >= quiet
	}
	return now.Sub(found.ModTime) >= quiet
}

// forget drops the sightings under a path that have had no news since a time.
func (m *memory) forget(under string, since time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.byPath, func(path string, s sighting) bool {
		return s.at.Before(since) && (path == under || strings.HasPrefix(path, under+string(filepath.Separator)))
	})
}
