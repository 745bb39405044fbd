package control

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/mutate"
)

// maxHeld is how many drafts a batch keeps in memory. Each is at most a few hundred KiB.
const maxHeld = 16

// batch is the drafts that wait for one transaction: the first few in memory, and the rest in a file.
type batch struct {
	spool *store.Spool
	count int
	held  []mutate.Request

	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

// add checks a draft, and stores its body.
func (b *batch) add(ctx context.Context, draft queue.Draft, now time.Time) error {
	if b.count == queue.MaxUnfinished {
		return queue.Invalidf("there are more requests than the limit of 5,000,000 unfinished items")
	}
	request, err := mutate.NewRequest(ctx, b.spool, draft, now)
	if err != nil {
		return err
	}
	b.count++
	if b.count <= maxHeld {
		b.held = append(b.held, request)
		return nil
	}
	if b.file == nil {
		if b.file, err = b.spool.NewFile(); err != nil {
			return err
		}
		b.buffer = bufio.NewWriter(b.file)
		b.encoder = gob.NewEncoder(b.buffer)
	}
	return b.encoder.Encode(request)
}

// each visits the drafts in the order in which they were added.
func (b *batch) each(visit func(mutate.Request) error) error {
	for _, draft := range b.held {
		if err := visit(draft); err != nil {
			return err
		}
	}
	if b.file == nil {
		return nil
	}
	if err := b.buffer.Flush(); err != nil {
		return err
	}
	if _, err := b.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(b.file)
	for range b.count - len(b.held) {
		var filed mutate.Request
		if err := decoder.Decode(&filed); err != nil {
			return fmt.Errorf("read back %s: %w", b.file.Name(), err)
		}
		if err := visit(filed); err != nil {
			return err
		}
	}
	return nil
}

// insert queues the drafts, and returns their ids.
func (b *batch) insert(tx *store.Tx, now time.Time) ([]queue.ID, error) {
	ids, refs := make([]queue.ID, 0, b.count), map[string]queue.ID{}
	resolve := func(p queue.Parent) queue.Parent {
		if id, known := refs[p.Ref]; known {
			return queue.Parent{ID: id}
		}
		return p
	}
	err := b.each(func(r mutate.Request) error {
		if _, taken := refs[r.Ref]; taken {
			return r.Place.Blame(queue.Invalidf("an earlier request has the ref %q too", r.Ref))
		}
		r.After, r.Uses = slices.Clone(r.After), maps.Clone(r.Uses)
		for i, parent := range r.After {
			r.After[i] = resolve(parent)
		}
		for name, use := range r.Uses {
			use.Parent = resolve(use.Parent)
			r.Uses[name] = use
		}
		id, err := mutate.InsertRequest(tx, r, now)
		ids = append(ids, id)
		if r.Ref != "" {
			refs[r.Ref] = id
		}
		return r.Place.Blame(err)
	})
	return ids, err
}

func (b *batch) close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	b.spool.Close()
}
