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
	"github.com/outbox/outbox/internal/task"
)

// temporary matches the files that editors, browsers and file managers make for themselves.
var temporary = []string{
	".*.sw[a-px]", "*~", "4913", ".#*", "#*#", "~$*", ".~lock.*", ".goutputstream-*", "*___jb_*___",
	"*.tmp", "*.temp", "*.part", "*.partial", "*.crdownload", "*.crswap", "*.download", "*.opdownload", ".com.google.chrome.*",
	".ds_store", "._*", "thumbs.db", "desktop.ini",
}

// systemFolders matches the folders that systems and Safari make for themselves.
var systemFolders = []string{".trash-*", ".trashes", ".fseventsd", ".spotlight-v100", "lost+found", "$recycle.bin", "system volume information", "*.download"}

// survey is how a folder differs from what is known of it.
type survey struct {
	changed   []Found
	unsettled bool     // some file is still being written
	gone      []string // URLs
	missing   bool
	trouble   error // the first thing that could not be read
}

// checkFolder refuses a folder that is not there.
func checkFolder(f task.Folder) error {
	if info, err := os.Stat(string(f.Dir)); err != nil || !info.IsDir() {
		return fmt.Errorf("the folder %s is missing", f.Dir)
	}
	return nil
}

func (h *Scanner) survey(f task.Folder, known []queue.File, visitFolder func(string)) (s survey) {
	unseen := make(map[string]queue.File, len(known))
	for _, file := range known {
		unseen[file.URL] = file
	}
	base, err := queue.ParseURL(f.To)
	root, _ := filepath.EvalSymlinks(string(f.Dir)) // the folder itself may be a link; nothing in it is followed
	defer h.memory.forget(root, time.Now())
	if s.trouble = errors.Join(err, checkFolder(f)); s.trouble != nil {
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
			case name != root && ignored(f, relative, entry.IsDir()) || h.isHome(info):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case entry.IsDir():
				visitFolder(name)
			case info.Mode().IsRegular():
				found := Found{Path: name, Relative: relative, URL: fileURL(*base, relative), Size: info.Size(), ModTime: info.ModTime(), Birth: birth(name, info)}
				h.compare(&s, found, unseen[fileKey(found.URL)])
				delete(unseen, fileKey(found.URL))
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

func (h *Scanner) compare(s *survey, found Found, known queue.File) {
	switch {
	case known.URL != "" && !known.Gone && known.Size == found.Size && known.ModTime == found.ModTime.UnixNano() && known.Birth == found.Birth:
	case h.memory.settled(&found):
		s.changed = append(s.changed, found)
	default:
		s.unsettled = true
	}
}

// isHome keeps Outbox from uploading its own copies for ever.
func (h *Scanner) isHome(info fs.FileInfo) bool {
	if !info.IsDir() {
		return false
	}
	own, err := os.Stat(h.db.Dir.String())
	return err == nil && os.SameFile(own, info)
}

func ignored(f task.Folder, relative string, isFolder bool) bool {
	matches := func(name string) func(string) bool {
		return func(glob string) bool {
			matched, _ := path.Match(strings.TrimSuffix(glob, "/"), name)
			return matched
		}
	}
	name, builtIn := path.Base(relative), temporary
	if isFolder {
		builtIn = systemFolders
	}
	return slices.ContainsFunc(builtIn, matches(strings.ToLower(name))) ||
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

// fileKey is the name under which a file is known. It has no query, so that a renewed token does not make every file new.
func fileKey(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
