package folder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/sync/internal/request"
	"github.com/outbox/outbox/sync/internal/work"
)

// remote is what the server has under a file's name, when that may be replaced.
type remote struct {
	absent           bool
	own              queue.Version // the latest that is known to have come from this file
	condition, value string        // a header that makes the PUT fail if someone writes first; may be empty
}

// replacing is the remote for a version that came from this file. If-Match takes only a strong ETag.
func replacing(own queue.Version) remote {
	if strings.HasPrefix(own.Tag, `"`) {
		return remote{own: own, condition: "If-Match", value: own.Tag}
	}
	return remote{own: own}
}

// inspect finds out what the server has under the file's name. If it returns a verdict, the file is not to be sent.
func (u upload) inspect(ctx context.Context) (remote, work.Outcome) {
	sent := u.file.Sent
	o, theirs := u.head(ctx)
	switch {
	case !o.Succeeded():
		return u.unseen(o)
	case sent.Tag == queue.AnyTag:
		return remote{own: sent}, work.Outcome{}
	case sameVersion(sent, theirs):
		sent.Tag = theirs.Tag
		return replacing(sent), work.Outcome{}
	}

	// The tag is new, or there is none, so the content decides. A server may change a tag and nothing else.
	attempted := u.file.Attempted != nil || u.work.Item.MayHaveArrived
	if !attempted && theirs.Size > 0 && theirs.Size != sent.Size && theirs.Size != u.call.Body.Len() {
		return remote{}, u.conflict(o.Response.Status)
	}
	if o = u.download(ctx, &theirs); !o.Succeeded() {
		return u.unseen(o)
	}
	switch {
	case bytes.Equal(theirs.Sum, u.sum):
		o = work.Succeed(u.work.Backend.Title() + " has this very file already")
		o.Response.Status = http.StatusOK
		return remote{own: theirs}, o
	case bytes.Equal(theirs.Sum, sent.Sum), bytes.Equal(theirs.Sum, u.file.Attempted),
		attempted && u.startsWith(theirs),                         // a PUT was cut short
		theirs.Size == 0 && (sent.Sum == nil || theirs.Tag == ""): // a placeholder, or a server that keeps no files
		return replacing(theirs), work.Outcome{}
	}
	return remote{}, u.conflict(o.Response.Status)
}

// unseen decides what follows from a HEAD or a GET that has failed.
func (u upload) unseen(o work.Outcome) (remote, work.Outcome) {
	sent, status := u.file.Sent, o.Response.Status
	absent := status == http.StatusNotFound || status == http.StatusGone
	switch {
	case !work.Is[work.Rejected](o) && status != http.StatusNotImplemented:
		return remote{}, o.Unsent()
	case sent.Sum == nil:
		return remote{absent: absent, condition: queue.GuardHeader, value: "*"}, work.Outcome{}
	case absent: // it was deleted there, or the server shows nothing that it takes
		return remote{absent: true, own: sent}, work.Outcome{}
	}
	return replacing(sent), work.Outcome{}
}

// sameVersion compares ETags without their mark of weakness, which Apache drops once a file is a second old.
func sameVersion(sent, theirs queue.Version) bool {
	sameTag := strings.TrimPrefix(sent.Tag, "W/") == strings.TrimPrefix(theirs.Tag, "W/")
	return sent.Tag != "" && sameTag && (theirs.Size == sent.Size || theirs.Size < 0)
}

// head asks for the tag and the size of the server's file. The size is -1 if it is not given.
func (u upload) head(ctx context.Context) (work.Outcome, queue.Version) {
	o := u.client.Send(ctx, u.work, u.bodiless(http.MethodHead, u.call.URL))
	if !o.Succeeded() {
		return o, queue.Version{Size: -1}
	}
	header := o.Response.Header
	size, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		size = -1
	}
	return o, queue.Version{Tag: cmp.Or(header.Get("ETag"), header.Get("Last-Modified")), Size: size}
}

// download fills in the sum and the size of the server's file. It stops past the size of any version from here.
func (u upload) download(ctx context.Context, theirs *queue.Version) work.Outcome {
	limit := max(u.call.Body.Len(), u.file.Sent.Size)
	if u.file.Attempted != nil && !bytes.Equal(u.file.Attempted, u.sum) {
		limit = queue.MaxBody
	}
	get := u.bodiless(http.MethodGet, u.call.URL)
	get.Read = func(content io.Reader) (err error) {
		sum := sha256.New()
		theirs.Size, err = io.Copy(sum, io.LimitReader(content, limit+1))
		theirs.Sum = sum.Sum(nil)
		return err
	}
	return u.client.Send(ctx, u.work, get)
}

// startsWith reports whether the server's file is the start of this one.
func (u upload) startsWith(theirs queue.Version) bool {
	content, err := request.Stored(u.work.Payload.Body).Open(0)
	if err != nil {
		return false
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.CopyN(sum, content, theirs.Size)
	return err == nil && bytes.Equal(sum.Sum(nil), theirs.Sum)
}

// sumOf is a body's SHA-256, which the store leaves out for an empty one.
func sumOf(body queue.Body) []byte {
	if body.Size == 0 {
		return sha256.New().Sum(nil)
	}
	return body.Sum
}
