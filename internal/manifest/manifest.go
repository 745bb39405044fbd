// Package manifest reads FyneApp.toml, the one source of Outbox's name, id and version.
package manifest

import (
	"fmt"

	"github.com/BurntSushi/toml"
)

// Manifest says what this program is.
type Manifest struct {
	Name, ID, Version string
}

// Parse reads the contents of FyneApp.toml.
func Parse(content string) (Manifest, error) {
	var file struct{ Details Manifest }
	if _, err := toml.Decode(content, &file); err != nil {
		return Manifest{}, fmt.Errorf("read FyneApp.toml: %w", err)
	}
	return file.Details, nil
}
