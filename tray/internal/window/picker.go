package window

import (
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/storage"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// picker makes a dialog that calls picked with what the user chose.
type picker func(parent fyne.Window, picked func(fyne.URI, error)) *dialog.FileDialog

func pickFolder(parent fyne.Window, picked func(fyne.URI, error)) *dialog.FileDialog {
	return dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		if folder != nil || err != nil {
			picked(folder, err)
		}
	}, parent)
}

func pickFile(parent fyne.Window, picked func(fyne.URI, error)) *dialog.FileDialog {
	return dialog.NewFileOpen(func(file fyne.URIReadCloser, err error) {
		if err != nil {
			picked(nil, err)
		} else if file != nil {
			picked(file.URI(), file.Close())
		}
	}, parent)
}

// browseButton fills a field with a path, starting at the one that it holds.
func browseButton(f *field, pick picker) *widget.Button {
	return widget.NewButtonWithIcon("Browse…", theme.FolderOpenIcon(), func() {
		browser := pick(f.w.Window, func(chosen fyne.URI, err error) {
			if f.explain(err); err == nil {
				f.SetText(filepath.FromSlash(chosen.Path()))
			}
		})
		typed := fromHome(f.Text)
		for _, start := range []string{typed, filepath.Dir(typed)} {
			if folder, err := storage.ListerForURI(storage.NewFileURI(start)); err == nil {
				browser.SetLocation(folder)
				break
			}
		}
		browser.Resize(fyne.NewSize(860, 540))
		browser.Show()
	})
}

// fromHome resolves a typed path. A window has no current folder that its user could know, so ~ and relative paths start at home.
func fromHome(path string) string {
	home, err := os.UserHomeDir()
	if path = strings.TrimSpace(path); err != nil || filepath.IsAbs(path) {
		return path
	}
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" {
		path = rest
	}
	return filepath.Join(home, path)
}
