package home

import "path/filepath"

// Welcomed is a file that exists once the window has opened for a first launch.
func (d Dir) Welcomed() string { return filepath.Join(d.path, "welcomed") }

// WindowRequest is a file that tells the window where to open.
func (d Dir) WindowRequest() string { return filepath.Join(d.Runtime(), "window.request") }

// WindowSize is a file that holds the size that the window last had.
func (d Dir) WindowSize() string { return filepath.Join(d.path, "window-size") }
