package curl

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/outbox/outbox/internal/queue"
)

// Format writes a request as a curl command for bash. A body that cannot be an
// argument is read from its stored file or, with none, from bodyFile; needsFile says so.
func Format(r queue.Request, body queue.Body, bodyFile string) (command string, needsFile bool) {
	lines := []string{"curl -X " + quote(r.Method) + " " + quote(r.URL)}
	if r.Method == http.MethodHead && body.Size == 0 {
		lines[0] = "curl -I " + quote(r.URL)
	}
	add := func(words ...string) { lines = append(lines, strings.Join(words, " ")) }
	if strings.ContainsAny(r.URL, "[]{}") {
		add("--globoff")
	}
	if strings.Contains(r.URL, "/.") {
		add("--path-as-is")
	}

	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			switch {
			case value == "" && name == "User-Agent": // an empty one stands for none
				add("-H", quote(name+":"))
			case value == "":
				add("-H", quote(name+";"))
			default:
				add("-H", quote(name+": "+value))
			}
		}
	}
	// curl would add these by itself.
	if r.Header["Accept"] == nil {
		add("-H", quote("Accept:"))
	}
	if r.Header["Content-Type"] == nil && body.Size > 0 {
		add("-H", quote("Content-Type:"))
	}
	if r.TLS.Insecure {
		add("--insecure")
	}
	if r.Timeout > 0 {
		add("--max-time", strconv.FormatFloat(r.Timeout.Seconds(), 'f', -1, 64))
	}

	switch {
	case body.Size == 0:
	case body.File != "":
		add("--data-binary", quote("@"+body.File))
	case len(body.Inline) == 0 || bytes.IndexByte(body.Inline, 0) >= 0:
		add("--data-binary", quote("@"+bodyFile))
		needsFile = true
	default:
		add("--data-raw", quote(string(body.Inline)))
	}
	return strings.Join(lines, " \\\n  "), needsFile
}

// quote also escapes control characters, so the result is safe on a terminal.
func quote(s string) string {
	quoted, _ := syntax.Quote(s, syntax.LangBash)                   // fails only on NUL, which no caller passes
	if strings.HasPrefix(quoted, `"`) && strings.Contains(s, "!") { // at a prompt, bash would put history there
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return quoted
}
