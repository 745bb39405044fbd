package curl

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

const formType = "application/x-www-form-urlencoded"

// Command is a command line whose small files have been read. Its body is streamed from the others.
type Command struct {
	flags  *Flags
	files  files
	url    string
	query  []string
	header http.Header // a name with no values is to be removed
	tls    queue.TLS
	body   *body
	method string // the one that the body implies
}

// Command checks the parsed flags. urls are the arguments that belong to no flag, and stdin may
// be nil. key is the request's idempotency key, if the caller has one. Errors are [queue.InputError]s.
func (f *Flags) Command(urls []string, stdin io.Reader, key string) (*Command, error) {
	c := &Command{flags: f, files: files{stdin: stdin}, header: http.Header{}}
	if urls = slices.Concat(urls, f.urls); len(urls) > 1 {
		return nil, queue.Invalidf("there are %d URLs, and one request takes one: is a value missing its quotes?", len(urls))
	} else if len(urls) == 1 {
		c.url = urls[0]
	}
	for _, step := range []func() error{c.readHeaders, func() error { return c.readBody(key) }, c.readQuery, c.readTLS} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Draft is the command as a new request.
func (c *Command) Draft() (queue.Draft, error) {
	if c.url == "" {
		return queue.Draft{}, queue.Invalidf("the request has no URL")
	}
	edit := c.Edit()
	d := queue.Draft{Body: edit.Body, BodySize: edit.BodySize}
	d.Header = http.Header{"Accept": {"*/*"}}
	err := edit.Change(&d)
	return d, err
}

// Edit is the command as a change to stored requests: what it does not mention stays.
func (c *Command) Edit() queue.Edit {
	edit := queue.Edit{Change: c.apply, Given: slices.Collect(maps.Keys(c.header))}
	if c.body != nil {
		edit.Body, edit.BodySize = io.MultiReader(c.body.parts...), c.body.leastSize
	}
	return edit
}

// Files lists the full paths of the local files that the command reads.
func (c *Command) Files() []string { return c.files.named }

func (c *Command) apply(d *queue.Draft) (err error) {
	f := c.flags
	if d.URL, err = c.target(cmp.Or(c.url, d.URL)); err != nil {
		return err
	}
	switch {
	case f.method != "":
		d.Method = f.method
	case f.head:
		d.Method = http.MethodHead
	case f.get:
		d.Method = http.MethodGet
	case d.Method == "", c.body != nil && (d.Method == http.MethodGet || d.Method == http.MethodHead):
		d.Method = cmp.Or(c.method, http.MethodGet)
	}

	if old := d.Header.Get("Content-Type"); c.body != nil && (old == "" || strings.HasPrefix(old, "multipart/")) {
		if d.Header.Del("Content-Type"); c.method == http.MethodPost {
			d.Header.Set("Content-Type", formType)
		}
	}
	maps.Copy(d.Header, c.header)

	if f.set.Changed("insecure") {
		d.TLS.Insecure = f.insecure
	}
	if f.set.Changed("cacert") {
		d.TLS.CACert = c.tls.CACert
	}
	if f.set.Changed("cert") || f.set.Changed("key") {
		d.TLS.Cert, d.TLS.Key = c.tls.Cert, c.tls.Key
	}
	return c.applyMaxTime(d)
}

func (c *Command) applyMaxTime(d *queue.Draft) (err error) {
	given := strings.TrimSpace(c.flags.maxTime)
	switch seconds, notBare := strconv.ParseFloat(given, 64); {
	case !c.flags.set.Changed("max-time"):
	case notBare != nil:
		d.Timeout, err = text.ParseDuration(given)
	default:
		d.Timeout, err = queue.Seconds(seconds)
	}
	if err != nil {
		return queue.Invalidf("--max-time: %w", err)
	}
	return nil
}

// target adds to a URL what the flags put there.
func (c *Command) target(raw string) (string, error) {
	u, err := queue.ParseURL(raw)
	if err != nil {
		return "", err
	}
	if !c.flags.pathAsIs && strings.Contains(u.Path, "/.") {
		u = u.ResolveReference(&url.URL{})
	}
	if uploads := c.flags.uploads; len(uploads) > 0 && uploads[0] != "-" && (u.Path == "" || strings.HasSuffix(u.EscapedPath(), "/")) {
		name, folder := filepath.Base(uploads[0]), cmp.Or(u.EscapedPath(), "/")
		u.Path, u.RawPath = cmp.Or(u.Path, "/")+name, folder+strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	for _, query := range c.query {
		if u.RawQuery != "" && query != "" && !strings.HasSuffix(u.RawQuery, "&") {
			u.RawQuery += "&"
		}
		u.RawQuery += query
	}
	return u.String(), nil
}

func (c *Command) readTLS() (err error) {
	for _, file := range []struct {
		name string
		into *[]byte
	}{{c.flags.caCert, &c.tls.CACert}, {c.flags.cert, &c.tls.Cert}, {c.flags.key, &c.tls.Key}} {
		if file.name == "" {
			continue
		}
		if *file.into, err = c.files.text(file.name, 1<<20, "1 MiB for a PEM file"); err != nil {
			return err
		}
	}
	return nil
}
