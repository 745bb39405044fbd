package queue

import (
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestSummary(t *testing.T) {
	for want, counts := range map[string]Counts{
		"All changes synced":                           {Done: 4, Cancelled: 1},
		"1 change waiting to sync":                     {Running: 1},
		"1 change needs attention":                     {Paused: 1},
		"2 changes need attention":                     {Paused: 1, Failed: 1},
		"3 changes waiting to sync, 1 needs attention": {Pending: 2, Running: 1, Paused: 1},
		"1 change waiting to sync, 2 need attention":   {Pending: 1, Failed: 2},
	} {
		if got := counts.Summary(); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestOneSpellingForAURL(t *testing.T) {
	for given, want := range map[string]string{
		" HTTPS://API.Example:443#top\r\n":  "https://api.example/",
		"http://a.example:8080/a%2Fb/{c}/é": "http://a.example:8080/a%2Fb/%7Bc%7D/%C3%A9",
		"http://bücher.example/?q=é&r=%2f":  "http://xn--bcher-kva.example/?q=%C3%A9&r=%2f",
		"http://me:pw@[::1]:80//x?":         "http://[::1]//x?",
	} {
		d := Draft{Request: Request{Method: "post", URL: given}}
		if origin, err := d.Normalize(time.Now()); err != nil || d.URL != want || d.Method != http.MethodPost || !strings.HasPrefix(want, string(origin)+"/") {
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
		if _, refused := errors.AsType[InputError](err); !refused || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", words, err)
		}
	}
}

func TestARequestIsStoredByteForByte(t *testing.T) {
	want := Request{
		Method: "PUT", URL: "https://a.example/", Header: http.Header{"X-Name": {"Ren\xe9", ""}}, TLS: TLS{Insecure: true, Cert: []byte("c")},
		Key: "k\xff", OKOn: []int{409}, Expect: "\xfe", Timeout: 1500 * time.Millisecond,
	}
	spec, err := want.Spec()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := RequestOf(Item{Method: want.Method, URL: want.URL}, Payload{Spec: spec}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestMaskURL(t *testing.T) {
	for given, want := range map[string]string{
		"https://a.example/v1/6f9619ff-8b86-d011-b42d?page=2&access_token=abc": "https://a.example/v1/6f9619ff-8b86-d011-b42d?page=2&access_token=***",
		"https://hooks.example/services/T1/B2/abcdefghijklmnopqrstuvwx":        "https://hooks.example/services/T1/B2/***",
		"https://me:pw@a.example/?sig=1&design=2":                              "https://***@a.example/?sig=***&design=2",
	} {
		if got := MaskURL(given); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestRates(t *testing.T) {
	for given, want := range map[string]string{"20/s": "20/s", "20": "20/s", " 100 / Min": "100/min", "1/2s": "30/min", "5/h": "5/h", "0": "off", "OFF": "off"} {
		if rate, err := parseRate(given); err != nil || FormatRate(rate) != want {
			t.Errorf("%q: %s, %v", given, FormatRate(rate), err)
		}
	}
	for _, given := range []string{"fast", "-1/s", "NaN/s", "inf", "5/", "1/year", "1e-30"} {
		if rate, err := parseRate(given); err == nil {
			t.Errorf("%q: %v", given, rate)
		}
	}
}
