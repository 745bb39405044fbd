// Package chooser opens the desktop's own dialog for picking a file or a folder.
package chooser

// Kind is what the user is to pick.
type Kind string

// The kinds.
const (
	File   Kind = "file"
	Folder Kind = "folder"
)
