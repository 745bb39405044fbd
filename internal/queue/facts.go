package queue

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outbox/outbox/internal/text"
)

// Fact is one line of a description.
type Fact struct{ Name, Value string }

// Facts describes the task, leaving out what is not set.
func (t Task) Facts() (facts []Fact) {
	if t.Command != nil {
		facts = []Fact{{"Command", t.String()}, {"Env", strings.Join(Convert[string](t.Command.Env), " ")}}
	}
	for _, field := range t.Fields() {
		facts = append(facts, Fact{text.Capitalize(field.Key), field.String()})
	}
	if t.Folder != nil {
		facts = append(facts, Fact{"Ignore", strings.Join(t.Folder.Ignore, " ")})
	}
	facts = append(facts, Fact{"Only when", t.Conditions.String()})
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

// GuardHeader with the value "*" marks an upload that must not overwrite anything. Removing it is how the user says that it may.
const GuardHeader = "If-None-Match"

// IsConflict reports whether a folder's upload has failed because the server has another file of its name:
// either it showed that file, or it heeded the guard.
func (d Details) IsConflict() bool {
	if d.Job == "" || d.Reason != Rejected || d.Request.Header.Get(GuardHeader) != "*" || len(d.History) == 0 {
		return false
	}
	status := d.History[len(d.History)-1].Status
	return status/100 == 2 || status == http.StatusPreconditionFailed
}

// Each has a name and its value: in JSON, and in a form.
var namedValues = []*regexp.Regexp{
	regexp.MustCompile(`"([^"\\]+)"\s*:\s*("(?:[^"\\]|\\.)*"|[\d.-]+)`),
	regexp.MustCompile(`(?m)(?:^|[&?])([^&?=\s"]+)=([^&\n"]+)`),
}

// MaskBody hides the request's secrets in a body, and the values that have a secret's name.
func (r Request) MaskBody(body string) string {
	for _, pattern := range namedValues {
		body = pattern.ReplaceAllStringFunc(body, func(pair string) string {
			if parts := pattern.FindStringSubmatch(pair); secretName.MatchString(parts[1]) {
				return strings.TrimSuffix(pair, parts[2]) + Mask
			}
			return pair
		})
	}
	return MaskURLsIn(r.Scrub(body))
}
