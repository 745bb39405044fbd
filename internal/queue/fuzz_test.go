package queue

import (
	"net/http"
	"testing"
	"time"
)

// A stored URL is parsed again for each try and edit, and must then mean the same, at the same backend.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://me:pw@Example.test:443/a%2Fb/é?token=x#y", "http://[::1]:80",
		"http://bücher.example./{a}?|"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		d := Draft{Request: Request{Method: http.MethodPut, URL: typed}}
		origin, err := d.Normalize(time.Time{})
		if err != nil {
			return
		}
		stored := d.URL
		if again, err := d.Normalize(time.Time{}); err != nil || again != origin || d.URL != stored {
			t.Errorf("%s at %s becomes %s at %s (%v)", stored, origin, d.URL, again, err)
		}
	})
}
