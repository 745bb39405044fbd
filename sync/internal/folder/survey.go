// Package folder is the handler that turns the files under a folder into uploads.
// It never changes a local file, and deletes nothing on either side.
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
)

// quiet is how long a file must have stood still to count as written. FAT keeps times to 2 s.
const quiet = 2 * time.Second

// temporary matches what editors, browsers and file managers make for themselves.
var temporary = []string{
	".*.sw[a-px]", "*~", "4913", ".#*", "#*#", "~$*", ".~lock.*", ".goutputstream-*", "*___jb_*___",
	"*.tmp", "*.temp", "*.part", "*.partial", "*.crdownload", "*.crswap", "*.download", "*.opdownload", ".com.google.chrome.*",
	".ds_store", "._*", "thumbs.db", "desktop.ini", ".trash-*", ".trashes", ".fseventsd", ".spotlight-v100", "lost+found",
}

// Found is a file as a survey saw it.
type Found struct {
	Path     string // on the disk
	Relative string // under the folder, with slashes
	URL      string
	Size     int64
	ModTime  time.Time
}

// survey is how a folder differs from what is known of it.
type survey struct {
	changed   []Found
	unsettled bool     // some file is still being written
	gone      []string // URLs
	missing   bool
	trouble   error // the first thing that could not be read
}

// Check refuses a folder that is not there.
func Check(f queue.Folder) error {
	if info, err := os.Stat(string(f.Dir)); err != nil || !info.IsDir() {
		return fmt.Errorf("the folder %s is missing", f.Dir)
	}
	return nil
}

func (h *Handler) survey(f queue.Folder, known []queue.File, visitFolder func(string)) (s survey) {
	unseen := make(map[string]queue.File, len(known))
	for _, file := range known {
		unseen[file.URL] = file
	}
	base, err := queue.ParseURL(f.To)
	root, _ := filepath.EvalSymlinks(string(f.Dir)) // the folder itself may be a link; nothing in it is followed
	if s.trouble = errors.Join(err, Check(f)); s.trouble != nil {
		s.missing = true
	} else {
		_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			relative, _ := filepath.Rel(root, name)
			relative = filepath.ToSlash(relative)
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				s.trouble = cmp.Or(s.trouble, err)
			case name != root && ignored(f, relative) || h.isHome(info):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case entry.IsDir():
				visitFolder(name)
			case info.Mode().IsRegular():
				found := Found{name, relative, fileURL(*base, relative), info.Size(), info.ModTime()}
				h.compare(&s, found, unseen[Key(found.URL)])
				delete(unseen, Key(found.URL))
			}
			return nil
		})
	}
	// When a drive comes back it may be another one, so its files count as gone too. Those that return unchanged are not sent again.
	for _, file := range unseen {
		if !file.Gone {
			s.gone = append(s.gone, file.URL)
		}
	}
	return s
}

func (h *Handler) compare(s *survey, found Found, known queue.File) {
	switch {
	case known.URL != "" && !known.Gone && known.Size == found.Size && known.ModTime == found.ModTime.UnixNano():
	case h.settled(found):
		s.changed = append(s.changed, found)
	default:
		s.unsettled = true
	}
}

// sighting is when a file was first seen with a size and time.
type sighting struct {
	Found
	at time.Time
}

// settled goes by the file's own time, unless that is in the future, as a camera's can be.
func (h *Handler) settled(found Found) bool {
	now := time.Now()
	if !found.ModTime.After(now) {
		return now.Sub(found.ModTime) >= quiet
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if seen, ok := h.sightings[found.Path]; ok && seen.Size == found.Size && seen.ModTime.Equal(found.ModTime) {
		return now.Sub(seen.at) >= quiet
	}
	if h.sightings == nil {
		h.sightings = map[string]sighting{}
	}
	h.sightings[found.Path] = sighting{found, now}
	return false
}

// isHome keeps Outbox from uploading its own copies for ever.
func (h *Handler) isHome(info fs.FileInfo) bool {
	if !info.IsDir() {
		return false
	}
	own, err := os.Stat(h.Dir.String())
	return err == nil && os.SameFile(own, info)
}

func ignored(f queue.Folder, relative string) bool {
	matches := func(name string) func(string) bool {
		return func(glob string) bool {
			matched, _ := path.Match(strings.TrimSuffix(glob, "/"), name)
			return matched
		}
	}
	name := path.Base(relative)
	return slices.ContainsFunc(temporary, matches(strings.ToLower(name))) ||
		slices.ContainsFunc(f.Ignore, matches(name)) || slices.ContainsFunc(f.Ignore, matches(relative))
}

// fileURL is where a file goes, spelled as its item will spell it: the credentials in base are not part of it.
func fileURL(base url.URL, relative string) string {
	segments := strings.Split(relative, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	address := string(queue.OriginOf(&base)) + strings.TrimSuffix(base.EscapedPath(), "/") + "/" + strings.Join(segments, "/")
	if base.RawQuery != "" {
		address += "?" + base.RawQuery
	}
	return address
}

// Key is the name under which a file is known. It has no query, so that a renewed token does not make every file new.
func Key(fileURL string) string {
	address, _, _ := strings.Cut(fileURL, "?")
	return address
}
