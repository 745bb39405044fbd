package queue

import "testing"

func TestShellLines(t *testing.T) {
	for _, c := range []struct{ line, subject, masked string }{
		{"restic backup ~/work >log", "restic backup", ""},
		{"RESTIC_PASSWORD='a b c' /usr/bin/restic forget", "restic forget", "RESTIC_PASSWORD='***' /usr/bin/restic forget"},
		{`curl -u "me:hunter2" x | jq .`, "sh", `curl -u "me:***" x | jq .`},
		{`tool --token "$TOKEN"`, "tool", ""},
		{"$EDITOR file", "sh", ""},
		{"! grep -q x file", "sh", ""},
		{"echo 'not closed", "sh", ""},
	} {
		command := Command{Args: []Bytes{"/bin/sh", "-c", Bytes(c.line)}, Shell: true}
		if c.masked == "" {
			c.masked = c.line
		}
		if got := command.Subject(); got != c.subject {
			t.Errorf("the subject of %s is %q, want %q", c.line, got, c.subject)
		}
		if got := command.Scrub(c.line); got != c.masked {
			t.Errorf("%s is masked as %s, want %s", c.line, got, c.masked)
		}
	}
}
