//go:build !windows && !darwin

package notice

import (
	"testing"

	"github.com/outbox/outbox/tray/internal/remedy"
)

func TestNotificationFitsTheDaemon(t *testing.T) {
	n := notice{title: "<b> &", body: "<b> &.", retry: remedy.Run()}
	if rich := notification(n, []string{"actions", "body-markup"}); rich.Summary != n.title || rich.Body != "&lt;b&gt; &amp;." || len(rich.Actions) != 3 {
		t.Errorf("with buttons and markup it is %+v", rich)
	}
	if plain := notification(n, nil); plain.Body != n.body+menuHint || plain.Actions != nil {
		t.Errorf("with neither it is %+v", plain)
	}
}
