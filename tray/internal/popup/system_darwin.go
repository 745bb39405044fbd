package popup

import (
	"context"
	"os/exec"
	"time"

	"github.com/outbox/outbox/internal/desktop"
	"github.com/outbox/outbox/internal/notice"
	"github.com/outbox/outbox/tray/internal/remedy"
)

// banners have no buttons and cannot be updated or withdrawn, so each cause gets one.
type banners struct{ last handle }

func connect(context.Context, desktop.Session, func(event)) (system, error) { return new(banners), nil }

// The texts are arguments, so that none of them is ever read as script.
const script = `on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run`

func (b *banners) show(n notice.Notice, replaces handle) (handle, error) {
	if replaces != 0 {
		return replaces, nil
	}
	if remedy.For(n) != nil {
		n.Body += menuHint
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	b.last++
	return b.last, exec.CommandContext(ctx, "/usr/bin/osascript", "-e", script, "--", n.Title, n.Body).Run()
}

func (*banners) withdraw(handle) {}
func (*banners) close()          {}
