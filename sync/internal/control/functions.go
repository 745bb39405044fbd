package control

import (
	"context"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/function"
	"github.com/outbox/outbox/sync/internal/work"
)

// Handle gives this process the function for a name. It counts from the next time that the process starts to send.
func (c *Control) Handle(name string, fn func(context.Context, work.Work) error) error {
	kind, err := queue.FunctionKind(name)
	if err != nil {
		return err
	}
	c.functionsMu.Lock()
	defer c.functionsMu.Unlock()
	if c.functions[kind] != nil {
		return queue.Invalidf("%q has a function already", name)
	}
	c.functions[kind] = function.Handler{Call: fn, NetworkUp: c.world.Network.Up}
	return nil
}

// Submit queues work for a function, which this process need not have.
func (c *Control) Submit(ctx context.Context, s queue.Submission) (queue.ID, error) {
	kind, err := s.Check(c.now())
	if err != nil {
		return 0, err
	}
	it := queue.Item{Lane: queue.Lane{Kind: kind}, Subject: s.Function, Detail: "Waiting for a program that has its function."}
	err = c.change(ctx, func(tx *store.Tx, now time.Time) error {
		it.CreatedAt = now
		it.MakeDue(now)
		it.TakeOptions(s.Options, now)
		if err := tx.Insert(&it, queue.Payload{Spec: append([]byte{}, s.Input...)}); err != nil {
			return err
		}
		return displace(tx, it, s.Options.Replace, now)
	})
	return it.ID, err
}
