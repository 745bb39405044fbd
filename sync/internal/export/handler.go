// Package export is the handler that sends new records from a file or a database, a chunk at a time.
package export

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/request"
	"github.com/outbox/outbox/sync/internal/work"
)

// maxRecord bounds one record, and ends a chunk early so that memory stays bounded.
const maxRecord = 16 << 20

// blipPauses come before a chunk's second and third try. After those, the job's own backoff takes over.
var blipPauses = []time.Duration{200 * time.Millisecond, 800 * time.Millisecond}

// Handler runs exports.
type Handler struct{ Client *request.Client }

// Traits implements [work.Handler].
func (*Handler) Traits() queue.Traits { return queue.Traits{Signed: true} }

// EditJob starts an export from its beginning if its source or destination is now another.
func (*Handler) EditJob(tx *store.Tx, old task.Job, edited task.Task, _ time.Time) (restart bool, err error) {
	if old.Action.(*task.Export).Continues(edited.Action.(*task.Export)) {
		return false, nil
	}
	return true, tx.ForgetCheckpoint(old.Name)
}

// record is one JSON value, with the cursor that stands just after it.
type record[Cursor any] struct {
	json  []byte
	after Cursor
}

// records yields what follows a cursor. A record's bytes are valid only until the next is asked for.
type records[Cursor any] func(context.Context, task.Export, Cursor) iter.Seq2[record[Cursor], error]

// CheckTask tries an export's source, without reading its records.
func (*Handler) CheckTask(ctx context.Context, t task.Task) error {
	e := *t.Action.(*task.Export)
	if err := checkFile(e); err != nil || e.Query == "" {
		return err
	}
	source, err := store.OpenSource(ctx, string(e.From), e.Query, e.Cursor)
	if err != nil {
		return queue.InField("query", fmt.Errorf("the query cannot be run: %w", err))
	}
	return source.Close()
}

// Attempt sends all that is new.
func (h *Handler) Attempt(ctx context.Context, w work.Work) work.Outcome {
	export, err := task.ActionOf[*task.Export](w.Payload)
	if err != nil {
		return unreadable(err)
	}
	r := &run{Handler: h, work: w, export: *export}
	var o work.Outcome
	if r.export.Query == "" {
		o = sendAll(ctx, r, lines)
	} else {
		o = sendAll(ctx, r, rows)
	}
	if o.Progressed = r.sent > 0; ctx.Err() != nil && !o.Succeeded() {
		return work.Stopped
	}
	if work.Is[work.Rejected](o) && o.Response.Status != 0 {
		o.Cure = "mend the cause, then retry"
	}
	return o
}

// run is one attempt at an export.
type run struct {
	*Handler
	work   work.Work
	export task.Export
	sent   int
}

// progress is an export's checkpoint.
type progress[Cursor any] struct {
	Cursor Cursor
	// Short is the length of the next chunk, if that went out before it was full.
	// It is sent again as it was, so that the server can know it by its key.
	Short int `json:",omitempty"`
}

func sendAll[Cursor any](ctx context.Context, r *run, read records[Cursor]) work.Outcome {
	var saved progress[Cursor]
	if r.work.Checkpoint != nil {
		if err := json.Unmarshal(r.work.Checkpoint, &saved); err != nil {
			return unreadable(fmt.Errorf("its cursor is damaged: %w", err))
		}
	}
	save := func(p progress[Cursor]) work.Outcome {
		checkpoint, err := json.Marshal(p)
		if saved = p; err == nil {
			err = r.work.Save(checkpoint)
		}
		if err != nil {
			return work.Fail("Its cursor could not be saved: " + err.Error())
		}
		return work.Outcome{Verdict: work.Done{}}
	}
	var chunk bytes.Buffer
	cursor, count := saved.Cursor, 0
	// The cursor moves only after its chunk is accepted, so a crash repeats one chunk at most.
	flush := func() work.Outcome {
		position, _ := json.Marshal(cursor) // if this fails, so will the save
		o := r.send(ctx, fmt.Appendf(nil, `{"items":[%s]}`, chunk.Bytes()[1:]), position)
		if !o.Succeeded() {
			return o
		}
		r.sent, count = r.sent+count, 0
		chunk.Reset()
		return save(progress[Cursor]{Cursor: cursor})
	}

	var failure error
	for rec, err := range read(ctx, r.export, cursor) {
		if failure = err; err != nil {
			break
		}
		chunk.WriteByte(',')
		chunk.Write(rec.json)
		if cursor, count = rec.after, count+1; count == cmp.Or(saved.Short, r.export.Chunk, task.DefaultChunk) || chunk.Len() >= maxRecord {
			if o := flush(); !o.Succeeded() {
				return o
			}
		}
	}
	if count > 0 {
		o := save(progress[Cursor]{saved.Cursor, count})
		if o.Succeeded() {
			o = flush()
		}
		if !o.Succeeded() {
			return o
		}
	}
	done := work.Outcome{Verdict: work.Done{}, What: "Sent " + text.Count(r.sent, "new record", "new records")}
	if errors.Is(failure, errHalfWritten) {
		done.Cure = failure.Error()
	} else if failure != nil {
		return unreadable(failure)
	}
	return done
}

func (r *run) send(ctx context.Context, body, position []byte) work.Outcome {
	d := queue.Draft{Request: queue.Request{Method: http.MethodPut, URL: r.export.To, Header: http.Header{"Content-Type": {"application/json"}}}}
	if _, err := d.Normalize(r.work.Now()); err != nil {
		return request.Unsendable(err)
	}
	key := sha256.Sum256(bytes.Join([][]byte{[]byte(r.work.Item.Job), position, body}, []byte{0}))
	d.Key = fmt.Sprintf("%x", key[:16])
	d.AddKey(r.work.Backend)
	call := request.Call{Request: d.Request, Body: request.Bytes(body)}

	for pause, tries := time.Duration(0), 0; ; pause, tries = blipPauses[tries], tries+1 {
		select {
		case <-ctx.Done():
			return work.Stopped
		case <-time.After(pause):
		}
		o := r.Client.Send(ctx, r.work, call)
		asked, retryable := o.Retryable()
		if !retryable || asked > 0 || tries == len(blipPauses) {
			return o
		}
	}
}

func unreadable(err error) work.Outcome {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%s: %w", onPath.Path, onPath.Err)
	}
	o := work.Reject("Export failed: "+text.Line(err.Error()), "mend that, then retry")
	if errors.Is(err, store.ErrSourceBusy) {
		o.Verdict, o.Cure = work.Retry{}, ""
	}
	return o
}
