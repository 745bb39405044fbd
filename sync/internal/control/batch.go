package control

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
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
	origin, err := draft.Normalize(now)
	if err != nil {
		return err
	}
	body, err := b.spool.Add(ctx, draft.Body)
	if err != nil {
		return err
	}
	draft.Body = nil
	request := mutate.Request{Draft: draft, Origin: origin, Stored: body}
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

func (b *batch) close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	b.spool.Close()
}
