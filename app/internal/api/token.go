package api

import (
	"crypto/rand"
	"encoding/json"
	"errors"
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

// publish replaces api.json in one step, so that no reader sees half of it.
func publish(dir home.Dir, api config.API, token string) error {
	content, err := wire.Encode(access{api.URL(), token}, "")
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(dir.String(), ".api-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(append(content, '\n'))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), dir.API())
}

func withdraw(dir home.Dir) { _ = os.Remove(dir.API()) }
