package report

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
)

func TestALoadIsSummedUpAndHidesNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var written strings.Builder
		lines := &itemLog{log: slog.New(slog.NewTextHandler(&written, nil))}
		for range 1000 {
			lines.add(view.Item{ID: 1, State: queue.Done})
		}
		lines.add(view.Item{ID: 2, Job: "backup", State: queue.Failed, Detail: "two\nlines"})
		time.Sleep(period)
		synctest.Wait()
		lines.add(view.Item{ID: 3, State: queue.Done})
		lines.endPeriod()

		got := strings.Split(strings.TrimSpace(written.String()), "\n")[linesPerPeriod:]
		want := []string{`WARN msg=failed id=a002 job=backup detail="two\nlines"`, `"more items" done=980`, "id=a003"}
		if !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("the log ends with %q", got)
		}
	})
}
