package curl

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

// fileTypes is what curl guesses from a name. The system's own table differs between machines.
var fileTypes = map[string]string{
	".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
	".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf", ".xml": "application/xml",
}

// field is one part of a multipart form.
type field struct {
	name, filename, contentType string
	value                       string // its text, or the name of the file that holds it
	fromFile                    bool
}

func (c *Command) readForm(key string) error {
	// A request that is queued again under its key must come out the same, boundary and all.
	seed := sha256.Sum256([]byte(cmp.Or(key, c.header.Get(queue.DefaultKeyHeader), rand.Text())))
	boundary := fmt.Sprintf("------------------------%x", seed[:12])
	c.header.Set("Content-Type", cmp.Or(c.header.Get("Content-Type"), "multipart/form-data")+"; boundary="+boundary)

	for _, given := range c.flags.form {
		f, err := parseField(given)
		if err != nil {
			return err
		}
		c.body.addText("--" + boundary + "\r\n" + f.header() + "\r\n")
		if f.fromFile {
			content, size, err := c.files.open(f.value)
			if err != nil {
				return err
			}
			c.body.add(content, size)
		} else {
			c.body.addText(f.value)
		}
		c.body.addText("\r\n")
	}
	c.body.addText("--" + boundary + "--\r\n")
	return nil
}

var escapeName = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace

func (f field) header() string {
	header := "Content-Disposition: form-data"
	if f.name != "" {
		header += `; name="` + escapeName(f.name) + `"`
	}
	if f.filename != "" {
		header += `; filename="` + escapeName(f.filename) + `"`
	}
	if f.contentType != "" {
		header += "\r\nContent-Type: " + f.contentType
	}
	return header + "\r\n"
}

func parseField(given argument) (field, error) {
	name, rest, ok := strings.Cut(given.value, "=")
	if !ok {
		return field{}, queue.Invalidf("--%s takes name=value, and %q has no =", given.flag, queue.FirstWord(given.value))
	}
	f := field{name: name, value: rest}
	if given.flag == "form-string" {
		return f, nil
	}
	attached := strings.HasPrefix(rest, "@")
	if f.fromFile = attached || strings.HasPrefix(rest, "<"); f.fromFile {
		rest = rest[1:]
	}
	if f.value, rest = cutWord(rest); attached {
		f.filename = filepath.Base(f.value)
	}
	for rest != "" {
		var setting, value string
		setting, rest, _ = strings.Cut(strings.TrimLeft(rest, "; \t"), "=")
		value, rest = cutWord(rest)
		switch lower := strings.ToLower(setting); {
		case lower == "":
		case lower == "filename":
			f.filename = value
		case lower == "type":
			f.contentType = value
		case f.contentType != "" && lower != "headers" && lower != "encoder":
			f.contentType += ";" + setting + "=" + value
		default:
			return f, queue.Invalidf("--form %s: only type= and filename= may follow a semicolon; for text that holds one, use --form-string", name)
		}
	}
	if strings.ContainsAny(f.contentType, "\r\n") {
		return f, queue.Invalidf("--form %s: its type holds a line break", name)
	}
	if guess := func(name string) string { return fileTypes[strings.ToLower(filepath.Ext(name))] }; attached {
		f.contentType = cmp.Or(f.contentType, guess(f.filename), guess(f.value), "application/octet-stream")
	} else {
		f.contentType = cmp.Or(f.contentType, guess(f.filename))
	}
	return f, nil
}

var (
	quotedWord  = regexp.MustCompile(`(?s)^\s*"((?:[^"\\]|\\.)*)"\s*(;|$)`)
	unquoteWord = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace
)

// cutWord takes the text up to a semicolon, which may be in double quotes.
func cutWord(s string) (word, rest string) {
	if quoted := quotedWord.FindStringSubmatch(s); quoted != nil {
		return unquoteWord(quoted[1]), s[len(quoted[0]):]
	}
	word, rest, _ = strings.Cut(s, ";")
	return strings.TrimSpace(word), rest
}
