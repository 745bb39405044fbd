package desktop

import (
	"context"
	"os"
	"os/exec"

	"github.com/cli/browser"
)

// OpenPage shows a web page in the user's browser, if it can. It does not wait, since a browser may stay for hours.
func OpenPage(address string) {
	go func() {
		if program := os.Getenv("BROWSER"); program != "" {
			err := exec.CommandContext(context.Background(), program, address).Run()
			if err == nil {
				return
			}
		}
		_ = browser.OpenURL(address)
	}()
}

// A browser that was given Outbox's own output would keep a pipe open after Outbox has ended.
func init() { browser.Stdout, browser.Stderr = nil, nil }
