package store

import (
	"cmp"
	"os"
	"path/filepath"
)

// Sealed is a credential's secrets, encrypted.
type Sealed struct {
	Secret []byte // what the user gave: a token, or an OAuth client's secret
	Tokens []byte // what an OAuth server gave last; nil if that is not known
}

// Sealed reads the secrets of a name, or nil if they have been deleted.
func (s Snapshot) Sealed(name string) (*Sealed, error) {
	fields := func(found *Sealed) args { return args{&found.Secret, &found.Tokens} }
	return first(rows(s.session, fields, "SELECT secret, tokens FROM sealed WHERE name = ?", name))
}

// AddSealed stores secrets under a new name.
func (tx *Tx) AddSealed(name string, s Sealed) error {
	return tx.exec("INSERT INTO sealed (name, secret, tokens) VALUES (?, ?, ?)", name, s.Secret, s.Tokens)
}

// PutSealedTokens replaces the tokens of a name, unless that has been deleted.
func (tx *Tx) PutSealedTokens(name string, tokens []byte) error {
	return tx.exec("UPDATE sealed SET tokens = ? WHERE name = ?", tokens, name)
}

// DeleteSealed deletes the secrets of a name.
func (tx *Tx) DeleteSealed(name string) error {
	return tx.exec("DELETE FROM sealed WHERE name = ?", name)
}

// WriteSynced durably makes a file, and its folder, that only the user can read.
func WriteSynced(path string, content []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Sync(), file.Close(), syncFolder(folder), syncFolder(filepath.Dir(folder)))
}
