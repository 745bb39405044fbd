//go:build cgo

package popup

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
)

// bundleNotices sends notices under the bundle's own name. Fyne's loop need not run for that.
func bundleNotices(id string) func(title, body string) {
	toolkit := app.NewWithID(id)
	return func(title, body string) { toolkit.SendNotification(fyne.NewNotification(title, body)) }
}
