package queue

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/outbox/outbox/internal/secret"
)

// Credential is how a backend's requests are signed in when they are sent. It never holds the token itself.
type Credential struct {
	Scheme  Scheme   `json:"scheme,omitempty"`
	Keyring string   `json:"keyring,omitempty"` // the token's account in the system keyring
	Command *Command `json:"command,omitempty"` // or what prints it
	// Revision changes whenever a token that was fetched before should not be used again.
	Revision int64 `json:"revision,omitempty"`
}

// SignIn is a change to a backend's credential. What is nil or empty stays as it is.
type SignIn struct {
	Scheme  *Scheme
	Token   string   // to keep in the keyring
	Command *Command // to run for it
	SignOut bool     // forget the token or command
}

// IsSet reports whether there is a token to add.
func (c Credential) IsSet() bool { return c.Keyring != "" || c.Command != nil }

// Revise makes the sender fetch the token afresh.
// Going by the clock keeps revisions growing even if the backend is removed and set up again.
func (c *Credential) Revise(now time.Time) { c.Revision = max(c.Revision+1, now.UnixMilli()) }

// Source says where the token comes from: "keyring", "command" or nothing.
func (c Credential) Source() string {
	switch {
	case c.Command != nil:
		return "command"
	case c.Keyring != "":
		return "keyring"
	}
	return ""
}

// OwnAuth lists the headers by which a request may be signing itself in, for its [Lane].
func OwnAuth(header http.Header) string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(header)), func(name string) bool {
		return secret.IsPlain(name) || strings.HasPrefix(name, "Sec-")
	}), " ")
}

// Scheme is how a token is sent: "bearer" or empty, "basic:USER", or "header:NAME".
type Scheme string

// ParseScheme reads a scheme.
func ParseScheme(s string) (Scheme, error) {
	kind, argument, _ := strings.Cut(strings.TrimSpace(s), ":")
	kind, argument = strings.ToLower(kind), strings.TrimSpace(argument)
	switch {
	case (kind == "bearer" || kind == "") && argument == "":
		return "", nil
	case kind == "basic" && argument != "" && !strings.Contains(argument, ":"):
		return Scheme("basic:" + argument), nil
	case kind == "header":
		name, err := ParseHeaderName(argument)
		return Scheme("header:" + http.CanonicalHeaderKey(name)), err
	}
	return "", Invalidf("a token is sent as bearer, basic:USER or header:NAME")
}

func (s Scheme) String() string {
	if s == "" {
		return "bearer"
	}
	return string(s)
}

// Header is the name of the header that carries the token.
func (s Scheme) Header() string {
	if name, named := strings.CutPrefix(string(s), "header:"); named {
		return name
	}
	return "Authorization"
}

// Value is that header's value.
func (s Scheme) Value(token string) string {
	if user, basic := strings.CutPrefix(string(s), "basic:"); basic {
		return BasicAuth(user + ":" + token)
	}
	if s == "" {
		return "Bearer " + token
	}
	return token
}

// ParseToken reads a token as a command prints it or a file holds it. Its errors never quote it.
func ParseToken(s string) (string, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == "":
		return "", Invalidf("the token is empty")
	case len(s) > MaxToken:
		return "", Invalidf("the token is longer than the limit of 16 KiB")
	case strings.ContainsFunc(s, unicode.IsControl):
		return "", Invalidf("the token has more than one line, or holds a control character")
	}
	return s, nil
}

// MaxToken is the most bytes that a token may have.
const MaxToken = 16 << 10
