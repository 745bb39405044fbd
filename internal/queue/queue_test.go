package queue

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestOneSpellingForAURL(t *testing.T) {
	for given, want := range map[string]string{
		" HTTPS://API.Example:443#top\r\n":  "https://api.example/",
		"http://a.example:8080/a%2Fb/{c}/é": "http://a.example:8080/a%2Fb/%7Bc%7D/%C3%A9",
		"http://bücher.example/?q=é&r=%2f":  "http://xn--bcher-kva.example/?q=%C3%A9&r=%2f",
		"http://me:pw@[::1]:80//x?":         "http://[::1]//x?",
	} {
		d := Draft{Request: Request{Method: "post", URL: given}}
		if origin, err := d.Normalize(time.Now()); err != nil || d.URL != want || d.Method != http.MethodPost ||
			!strings.HasPrefix(want, string(origin)+"/") {
			t.Errorf("%q: %s %s at %s, %v", given, d.Method, d.URL, origin, err)
		}
	}
}

func TestRefusalsNameTheCauseAndNoSecret(t *testing.T) {
	now := time.Now()
	for words, spoil := range map[string]func(*Draft){
		"no scheme":       func(d *Draft) { d.URL = "a.example/SECRET" },
		`"ftp"`:           func(d *Draft) { d.URL = "ftp://me:SECRET@a.example" },
		"space":           func(d *Draft) { d.URL += "a SECRET" },
		"%25":             func(d *Draft) { d.URL += "%SECRET" },
		"no valid host":   func(d *Draft) { d.URL = "http:///SECRET" },
		"port":            func(d *Draft) { d.URL = "http://a.example:70000/SECRET" },
		"host, port or":   func(d *Draft) { d.URL = "http://me:SECRET/x@a.example" },
		"64 KiB":          func(d *Draft) { d.URL += strings.Repeat("x", MaxURL) },
		"method":          func(d *Draft) { d.Method = "GET /" },
		"header name":     func(d *Draft) { d.Header = http.Header{"Bearer SECRET": {"x"}} },
		"line break":      func(d *Draft) { d.Header = http.Header{"A": {"SECRET\r\nB: c"}} },
		"256 KiB":         func(d *Draft) { d.Header = http.Header{"A": {strings.Repeat("x", MaxHeaders)}} },
		"16 GiB":          func(d *Draft) { d.BodySize = MaxBody + 1 },
		"idempotency key": func(d *Draft) { d.Key = "a\nb" },
		"needs a --group": func(d *Draft) { d.Replace = true },
		"in the past":     func(d *Draft) { d.Expires = now },
		"never be sent":   func(d *Draft) { d.Expires, d.NotBefore = now.Add(time.Hour), now.Add(2*time.Hour) },
		"--ok-on":         func(d *Draft) { d.OKOn = []int{42} },
		"--cacert":        func(d *Draft) { d.TLS.CACert = []byte("SECRET") },
		"--cert":          func(d *Draft) { d.TLS.Cert = []byte("SECRET") },
	} {
		d := Draft{Request: Request{Method: "POST", URL: "https://a.example/"}}
		spoil(&d)
		_, err := d.Normalize(now)
		if _, refused := errors.AsType[InputError](err); !refused || !strings.Contains(Spell(err, asFlag), words) ||
			strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", words, err)
		}
	}
}

func TestARequestIsStoredByteForByte(t *testing.T) {
	want := Request{
		Method: "PUT", URL: "https://a.example/", Header: http.Header{"X-Name": {"Ren\xe9", ""}},
		TLS: TLS{Insecure: true, Cert: []byte("c")},
		Key: "k\xff", OKOn: []int{409}, Expect: "\xfe", Timeout: 1500 * time.Millisecond,
	}
	spec, err := want.Spec()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := RequestOf(Item{Method: want.Method, URL: want.URL}, Payload{Spec: spec}); err != nil ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
}

func asFlag(f Field) string { return "--" + string(f) }

func TestEachCallerSpellsFieldsItsOwnWay(t *testing.T) {
	inner := Invalidf("%s needs a %s, not %q", Field("replace"), Field("group"), "group")
	err := fmt.Errorf("nothing was queued: %w", InField("to", Errorf("%s: %w", Field("to"), inner)))
	if got, want := err.Error(), `nothing was queued: to: replace needs a group, not "group"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := Spell(err, asFlag), `nothing was queued: --to: --replace needs a --group, not "group"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
