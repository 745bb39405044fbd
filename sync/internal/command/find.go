package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// find looks for a command's program as a shell would, in the command's own folder and PATH.
func find(c queue.Command) (string, error) {
	dir, name := string(c.Dir), string(c.Args[0])
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", queue.InField("dir", fmt.Errorf("the folder %s is missing", text.Line(dir)))
	}
	executable := func(path string) (string, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		return exec.LookPath(path)
	}
	if filepath.Base(name) != name {
		path, err := executable(name)
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the program %s was not found", text.Line(name))
		} else if err != nil {
			return "", fmt.Errorf("%s is not an executable file", text.Line(name))
		}
		return path, nil
	}

	var folders []string
	for _, entry := range environment(c) {
		if variable, value, _ := strings.Cut(entry, "="); variable == "PATH" {
			folders = filepath.SplitList(value)
		}
	}
	for _, folder := range folders {
		if path, err := executable(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	if strings.Contains(name, " ") {
		return "", fmt.Errorf("%q was not found: a command runs with no shell, so give its words apart, or use sh -c", queue.FirstWord(name))
	}
	return "", fmt.Errorf("the program %s was not found in PATH", text.Line(name))
}
