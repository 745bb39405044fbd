package queue

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// A stored URL is parsed again for each try and edit, and must then mean the same, at the same backend.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://me:pw@Example.test:443/a%2Fb/é?token=x#y", "http://[::1]:80", "http://bücher.example./{a}?|"} {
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

func FuzzMaskURL(f *testing.F) {
	f.Add("p@ss/word", "a=b&c")
	f.Fuzz(func(t *testing.T, password, token string) {
		const mark = "MARKED"
		u := url.URL{Scheme: "https", User: url.UserPassword("me", password+mark), Host: "example.test", RawQuery: "token=" + url.QueryEscape(token+mark)}
		if masked := MaskURLsIn("see " + u.String()); strings.Contains(masked, mark) {
			t.Error(masked)
		}
	})
}

// Settings are stored as they are written, so each must read its own writing.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"30 min", "8", "off", "2.5/s", "10/min", "127.0.0.1:8000", "X-Key", "https://example.test/up"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, setting := range append(new(DefaultSettings()).All(), new(BackendSettings).All()...) {
			if setting.Set(typed) != nil {
				continue
			}
			written := setting.String()
			if err := setting.Set(written); err != nil || setting.String() != written {
				t.Errorf("%s: %q is read back as %q (%v)", setting.Key, written, setting.String(), err)
			}
		}
	})
}
