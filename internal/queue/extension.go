package queue

import (
	"cmp"
	"strings"

	"github.com/outbox/outbox/internal/lazy"
	"github.com/outbox/outbox/internal/text"
)

// ExtensionID is the id of a browser extension.
type ExtensionID string

var (
	chromeID  = lazy.Regexp(`^[a-p]{32}$`)
	firefoxID = lazy.Regexp(`^([\w.-]{0,80}@[\w.-]{1,80}|\{[[:xdigit:]-]{36}\})$`)
)

// ParseExtensionID reads an id of Chrome's family, also as an origin, or one of Firefox's.
func ParseExtensionID(s string) (ExtensionID, error) {
	s = strings.TrimSpace(s)
	if id := strings.Trim(strings.TrimPrefix(strings.ToLower(s), "chrome-extension:"), "/"); chromeID().MatchString(id) {
		return ExtensionID(id), nil
	}
	if firefoxID().MatchString(s) {
		return ExtensionID(s), nil
	}
	return "", Invalidf(
		"%q is not an extension's id: Chrome's has 32 letters, and Firefox's is name@example.com or a {UUID}",
		text.Shorten(s, 60))
}

// IsFirefox reports whether it is an id of Firefox's.
func (id ExtensionID) IsFirefox() bool { return !chromeID().MatchString(string(id)) }

// Own sets a group or a key of the extension's apart from everyone else's. The zero id leaves it as it is.
func (id ExtensionID) Own(name string) string {
	if id == "" || name == "" {
		return name
	}
	return string(id) + "/" + name
}

// Extension is what the user has allowed a browser extension.
type Extension struct {
	ID       ExtensionID
	Name     string
	Backends []Origin
	Profiles []Bytes // the folders, besides the browsers' own, that get a manifest for it
	Handled  Cursor  // the last event that it has dealt with
}

// Title is what messages call the extension.
func (e Extension) Title() string { return cmp.Or(e.Name, string(e.ID)) }
