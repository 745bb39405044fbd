package curl

import (
	"net/http"
	"strings"

	"github.com/outbox/outbox/internal/queue"
)

func (c *Command) readHeaders() error {
	for _, given := range c.flags.headers {
		lines := []string{given}
		if name, isFile := strings.CutPrefix(given, "@"); isFile {
			content, err := c.files.text(name, queue.MaxHeaders, "256 KiB for headers")
			if err != nil {
				return err
			}
			lines = strings.FieldsFunc(string(content), func(r rune) bool { return r == '\r' || r == '\n' })
		}
		for _, line := range lines {
			if err := AddHeader(c.header, line); err != nil {
				return err
			}
		}
	}
	return c.readHeaderFlags()
}

// AddHeader reads one -H argument into header: "Name: value", "Name;" for an empty value,
// or "Name:" to leave the name with no values, which removes it from a request.
func AddHeader(header http.Header, line string) error {
	line = strings.Trim(line, " \t")
	name, value, hasColon := strings.Cut(line, ":")
	switch value = strings.Trim(value, " \t"); {
	case line == "":
	case hasColon && value != "":
		header.Add(name, value)
	case hasColon && strings.EqualFold(name, "User-Agent"): // an empty one keeps out the default
		header.Set(name, "")
	case hasColon: // values that the same command gave stay
		header[http.CanonicalHeaderKey(name)] = header.Values(name)
	case strings.HasSuffix(line, ";"):
		header.Add(strings.TrimSuffix(line, ";"), "")
	default:
		return queue.Invalidf("the header %q has no colon: write it as 'Name: value'", queue.FirstWord(line))
	}
	return nil
}

// readHeaderFlags takes the flags that stand for a header. An -H of the same name wins.
func (c *Command) readHeaderFlags() error {
	f := c.flags
	for _, cookie := range f.cookies {
		if cookie != "" && !strings.Contains(cookie, "=") {
			return queue.Invalidf("--cookie takes 'name=value' here, not a cookie file")
		}
	}
	if cookies := strings.Join(f.cookies, "; "); cookies != "" {
		c.suggest("Cookie", cookies)
	}
	if f.bearer != "" {
		c.suggest("Authorization", "Bearer "+f.bearer)
	}
	if f.set.Changed("user") {
		if !strings.Contains(f.user, ":") {
			return queue.Invalidf("--user needs USER:PASSWORD, since nobody will be there to type the password")
		}
		c.suggest("Authorization", queue.BasicAuth(f.user))
	}
	if f.set.Changed("user-agent") {
		c.suggest("User-Agent", f.agent)
	}
	if referer := strings.TrimSuffix(f.referer, ";auto"); referer != "" {
		c.suggest("Referer", referer)
	}
	return nil
}

func (c *Command) suggest(name, value string) {
	if _, given := c.header[name]; !given {
		c.header.Set(name, value)
	}
}
