package control

import (
	"log/slog"
	"testing"

	"github.com/outbox/outbox/internal/home"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/view"
	"github.com/outbox/outbox/store"
)

func TestTroublesGoByBackendThenJobThenKind(t *testing.T) {
	dir, err := home.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c, err := Open(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	api, backup, commands := queue.Scope{Origin: "https://api.example.com"}, queue.Scope{Job: "backup"}, queue.Scope{Kind: "command"}
	err = c.db.Store.Write(t.Context(), func(tx *store.Tx) error {
		for _, scope := range []queue.Scope{api, backup, commands, api, commands, api} {
			it := queue.Item{Job: scope.Job, State: queue.Failed, CreatedAt: c.db.Now()}
			it.Kind, it.Origin = "command", scope.Origin
			if err := tx.Insert(&it, queue.Payload{Spec: []byte("{}")}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}

	if all, err := c.Items.Failures(t.Context(), 2); err != nil || len(all) != 1 || all[0].Count != 6 || all[0].Oldest.ID != 1 {
		t.Errorf("past the limit they are %+v, %v", all, err)
	}
	troubles, err := c.Items.Failures(t.Context(), 3)
	if err != nil || len(troubles) != 3 {
		t.Fatalf("got %+v, %v", troubles, err)
	}
	for i, want := range []view.FailureGroup{{Scope: api, Count: 3}, {Scope: backup, Count: 1}, {Scope: commands, Count: 2}} {
		retried, err := c.Items.Retry(t.Context(), troubles[i].Which)
		if got := troubles[i]; got.Scope != want.Scope || got.Count != want.Count || retried != want.Count || err != nil {
			t.Errorf("%v has %d items and Retry took %d (%v), want %v with %d", got.Scope, got.Count, retried, err, want.Scope, want.Count)
		}
	}
}
