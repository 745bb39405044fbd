//go:build !windows && !darwin

package popup

import (
	"testing"

	"github.com/outbox/outbox/internal/notice"
)

func TestNotificationFitsTheDaemon(t *testing.T) {
	n := notice.Notice{Title: "<b> &", Body: "<b> &.", Subject: notice.Subject{Topic: notice.Cause}}
	rich := notification(n, []string{"actions", "body-markup"})
	if rich.Summary != n.Title || rich.Body != "&lt;b&gt; &amp;." || len(rich.Actions) != 3 {
		t.Errorf("with buttons and markup it is %+v", rich)
	}
	if plain := notification(n, nil); plain.Body != n.Body+menuHint || plain.Actions != nil {
		t.Errorf("with neither it is %+v", plain)
	}
}
