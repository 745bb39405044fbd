package secret

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestMaskBody(t *testing.T) {
	r := InRequest("https://api.example.com", http.Header{"Authorization": {"Bearer swordfish"}})
	for body, want := range map[string]string{
		`{"title":"x","n":1}`:                         `{"title":"x","n":1}`,
		`{"user":{"password" : "a\"b"},"code":12345}`: `{"user":{"password" : ***},"code":***}`,
		`user=me&client_secret=hunter2&n=1`:           `user=me&client_secret=***&n=1`,
		`{"note":"it is swordfish"}`:                  `{"note":"it is ***"}`,
		`{"url":"https://me:pw@example.com/"}`:        `{"url":"https://***@example.com/"}`,
	} {
		if got := r.MaskBody(body); got != want {
			t.Errorf("%s shows as %s, want %s", body, got, want)
		}
	}
}

func TestMaskURL(t *testing.T) {
	for given, want := range map[string]string{
		"https://a.example/v1/6f9619ff-8b86-d011-b42d?page=2&access_token=abc": "" +
			"https://a.example/v1/6f9619ff-8b86-d011-b42d?page=2&access_token=***",
		"https://hooks.example/services/T1/B2/abcdefghijklmnopqrstuvwx": "https://hooks.example/services/T1/B2/***",
		"https://me:pw@a.example/?sig=1&design=2":                       "https://***@a.example/?sig=***&design=2",
	} {
		if got := MaskURL(given); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func FuzzMaskURL(f *testing.F) {
	f.Add("p@ss/word", "a=b&c")
	f.Fuzz(func(t *testing.T, password, token string) {
		const mark = "MARKED"
		u := url.URL{Scheme: "https", User: url.UserPassword("me", password+mark), Host: "example.test",
			RawQuery: "token=" + url.QueryEscape(token+mark)}
		if masked := MaskURLsIn("see " + u.String()); strings.Contains(masked, mark) {
			t.Error(masked)
		}
	})
}
