package folder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/records"
	"github.com/outbox/outbox/sync/internal/request"
	"github.com/outbox/outbox/sync/internal/work"
)

// Uploader is the handler for the requests that a folder has queued. It adds what a file server needs.
type Uploader struct {
	files
	client *request.Client

	making sync.Mutex // servers lock a collection while they make it
}

// NewUploader makes an uploader.
func NewUploader(db *records.DB, client *request.Client) *Uploader {
	return &Uploader{files: files{db}, client: client}
}

// Traits implements [work.Handler].
func (*Uploader) Traits() queue.Traits { return request.Handler{}.Traits() }

// Attempt sends an upload. A file goes only where it overwrites no other, and its collections are made.
func (u *Uploader) Attempt(ctx context.Context, w work.Work) work.Outcome {
	call, err := request.Load(w)
	if err != nil {
		return request.Unsendable(err)
	}
	file, err := u.files.of(ctx, w.Item)
	if err != nil {
		return unrecorded(ctx, err)
	}
	if file.Owned {
		call.Header.Del(queue.GuardHeader)
		return u.put(ctx, w, call)
	}

	there := nothing
	if call.Header.Get(queue.GuardHeader) == "*" { // many servers ignore it, so look as well
		var failed work.Outcome
		if there, failed = u.inspect(ctx, w, call, file.Attempted); failed.Verdict != nil {
			return failed
		}
	}
	// This is recorded first, so that what a lost answer leaves on the server is known again by a later version.
	if err := u.files.update(ctx, w.Item, func(f *queue.File) { f.Attempted, f.Owned = w.Payload.Body.Sum, there != nothing }); err != nil {
		return unrecorded(ctx, err)
	}
	switch there {
	case sameFile:
		return work.Outcome{
			Verdict: work.Done{}, What: w.Backend.Title() + " has this very file already",
			Response: work.Response{Status: http.StatusOK},
		}
	case earlierTry:
		call.Header.Del(queue.GuardHeader)
	case nothing:
	}
	o := u.put(ctx, w, call)
	if o.Response.Status == http.StatusPreconditionFailed {
		return conflict(w, o.Response.Status)
	}
	if o.Succeeded() {
		_ = u.files.update(context.WithoutCancel(ctx), w.Item, func(f *queue.File) { f.Owned = true }) // or the next version will see that it is
	}
	return o
}

// occupant is what the server has under a file's name, short of a conflict.
type occupant int

const (
	nothing occupant = iota
	sameFile
	earlierTry // the start of this file, or a version whose answer was lost
)

// inspect looks at what the server has under the file's name. If it returns an outcome, the file cannot go.
func (u *Uploader) inspect(ctx context.Context, w work.Work, upload request.Call, attempted []byte) (occupant, work.Outcome) {
	theirs, size := sha256.New(), int64(0)
	get := sibling(upload, http.MethodGet, upload.URL)
	get.Read = func(content io.Reader) (err error) {
		limit := w.Payload.Body.Size + 1
		if attempted != nil && !bytes.Equal(attempted, w.Payload.Body.Sum) {
			limit = queue.MaxBody + 1
		}
		size, err = io.Copy(theirs, io.LimitReader(content, limit))
		return err
	}
	o := u.client.Send(ctx, w, sibling(upload, http.MethodHead, upload.URL))
	if o.Succeeded() {
		o = u.client.Send(ctx, w, get)
	}
	switch sum := theirs.Sum(nil); {
	case work.Is[work.Rejected](o), o.Response.Status == http.StatusNotImplemented: // it has none, or only takes files
		return nothing, work.Outcome{}
	case !o.Succeeded():
		return nothing, o.Unsent()
	case bytes.Equal(sum, w.Payload.Body.Sum):
		return sameFile, work.Outcome{}
	case bytes.Equal(sum, attempted), bytes.Equal(sum, sumOfStart(w.Payload.Body, size)):
		return earlierTry, work.Outcome{}
	}
	return nothing, conflict(w, o.Response.Status)
}

func sumOfStart(body queue.Body, size int64) []byte {
	sum, content := sha256.New(), io.Reader(bytes.NewReader(body.Inline))
	if file, err := os.Open(body.File); err == nil {
		defer file.Close()
		content = file
	}
	if _, err := io.CopyN(sum, content, size); err != nil {
		return nil
	}
	return sum.Sum(nil)
}

func conflict(w work.Work, status int) work.Outcome {
	return work.Outcome{
		Verdict: work.Rejected{}, Response: work.Response{Status: status},
		What: "There is a conflict: " + w.Backend.Title() + " has another file of this name",
		Cure: "edit the URL to keep both, remove the " + queue.GuardHeader + " header to overwrite it, or cancel",
	}
}

func (u *Uploader) put(ctx context.Context, w work.Work, call request.Call) work.Outcome {
	o := u.client.Send(ctx, w, call)
	if !lacksParent(o) {
		return o
	}
	u.making.Lock()
	made := u.makeParent(ctx, w, call, call.URL)
	u.making.Unlock()
	switch made.Verdict.(type) {
	case work.Done:
		return u.client.Send(ctx, w, call)
	case work.Rejected, work.Uncertain: // it is no WebDAV server, so its first answer says most
		return o
	default:
		return made.Unsent()
	}
}

// WebDAV says 409 where a parent is missing, and some servers say 404.
func lacksParent(o work.Outcome) bool {
	return work.Is[work.Rejected](o) && (o.Response.Status == http.StatusConflict || o.Response.Status == http.StatusNotFound)
}

// makeParent makes the collection that holds a URL, and those above it that are missing.
func (u *Uploader) makeParent(ctx context.Context, w work.Work, upload request.Call, of string) work.Outcome {
	address, query := fileKey(of), strings.TrimPrefix(of, fileKey(of))
	address = strings.TrimSuffix(address, "/")
	parent := address[:strings.LastIndexByte(address, '/')+1]
	if len(parent) <= len(w.Backend.Origin)+1 {
		return work.Outcome{Verdict: work.Rejected{}}
	}
	mkcol := sibling(upload, "MKCOL", parent+query)
	mkcol.OKOn = []int{http.StatusMethodNotAllowed} // it is there already
	o := u.client.Send(ctx, w, mkcol)
	if lacksParent(o) {
		if o = u.makeParent(ctx, w, upload, mkcol.URL); o.Succeeded() {
			o = u.client.Send(ctx, w, mkcol)
		}
	}
	if o.Response.Status == http.StatusNotImplemented {
		o.Verdict = work.Rejected{}
	}
	return o
}

// sibling is a request with no body, signed in as the upload is.
func sibling(upload request.Call, method, url string) request.Call {
	header := upload.Header.Clone()
	header.Del(queue.GuardHeader)
	header.Del("Content-Type")
	return request.Call{Request: queue.Request{Method: method, URL: url, Header: header, TLS: upload.TLS, Timeout: upload.Timeout}}
}

func unrecorded(ctx context.Context, err error) work.Outcome {
	if ctx.Err() != nil {
		return work.Stopped
	}
	return work.Short(err)
}
