package api

import (
	"crypto/rand"
	"encoding/json"
	"os"

	"github.com/outbox/outbox/app/internal/wire"
	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/home"
)

// access is what api.json holds.
type access struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// keptToken is the token of the last run, so that programs outlive a restart, or else a new one.
func keptToken(dir home.Dir) string {
	var kept access
	fresh := rand.Text()
	content, err := os.ReadFile(dir.API())
	if err == nil {
		err = json.Unmarshal(content, &kept)
	}
	if err != nil || len(kept.Token) < len(fresh) {
		return fresh
	}
	return kept.Token
}

func publish(dir home.Dir, api config.API, token string) error {
	content, err := wire.Encode(access{api.URL(), token}, "")
	if err != nil {
		return err
	}
	return home.ReplaceFile(dir.API(), append(content, '\n'))
}

func withdraw(dir home.Dir) { _ = os.Remove(dir.API()) }
