package desktop

import (
	"testing"

	"github.com/outbox/outbox/internal/home"
)

func TestRequestsReachTheWindow(t *testing.T) {
	dir, err := home.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	shown, ended := make(chan Place), make(chan struct{})
	go func() {
		defer close(ended)
		TakeRequests(t.Context(), dir, func(at Place) { shown <- at })
	}()
	t.Cleanup(func() { <-ended })
	for _, want := range []Place{{Page: Settings}, {}, {Page: Queue, Item: 7}} {
		if err := Request(dir, want); err != nil {
			t.Fatal(err)
		}
		if got := <-shown; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
