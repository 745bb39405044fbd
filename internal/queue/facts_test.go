package queue

import (
	"net/http"
	"testing"
)

func TestMaskBody(t *testing.T) {
	r := Request{URL: "https://api.example.com", Header: http.Header{"Authorization": {"Bearer swordfish"}}}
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
