package store

import (
	"database/sql"
	"errors"
	"path/filepath"

	"github.com/outbox/outbox/internal/queue"
)

// Payload reads what an item's handler needs.
func (s Snapshot) Payload(id queue.ID) (p queue.Payload, err error) {
	err = s.scan("SELECT spec, body_file, body_size, body_sum, body FROM payloads WHERE item = ?", args{id},
		&p.Spec, &p.Body.File, &p.Body.Size, &p.Body.Sum, &p.Body.Inline)
	if errors.Is(err, sql.ErrNoRows) {
		return p, nil // its handler will fail that one item, where an error would stop them all
	}
	if p.Body.File != "" {
		p.Body.File = filepath.Join(s.dir.Bodies(), p.Body.File)
	}
	return p, err
}

func (tx *Tx) putPayload(id queue.ID, p queue.Payload) error {
	_, file := filepath.Split(p.Body.File) // the name alone, so that the folder can be moved
	return tx.exec("REPLACE INTO payloads (item, spec, body_file, body_size, body_sum, body) VALUES (?, ?, ?, ?, ?, ?)",
		id, p.Spec, file, p.Body.Size, p.Body.Sum, p.Body.Inline)
}

func (tx *Tx) replacePayload(id queue.ID, p queue.Payload) error {
	old, err := tx.bodyFile(id)
	if err != nil {
		return err
	}
	if err := tx.putPayload(id, p); err != nil {
		return err
	}
	return tx.freeIfUnused(old)
}

func (tx *Tx) freeBody(id queue.ID) error {
	file, err := tx.bodyFile(id)
	if err != nil || file == "" {
		return err
	}
	if err := tx.exec("UPDATE payloads SET body_file = '' WHERE item = ?", id); err != nil {
		return err
	}
	return tx.freeIfUnused(file)
}

// freeIfUnused allows for one edit having given many items the same file.
func (tx *Tx) freeIfUnused(file string) error {
	if file == "" {
		return nil
	}
	used, err := tx.usesFile(file)
	if err == nil && !used {
		tx.freed = append(tx.freed, filepath.Join(tx.dir.Bodies(), file))
	}
	return err
}

func (s Snapshot) bodyFile(id queue.ID) (file string, err error) {
	err = s.scan("SELECT coalesce((SELECT body_file FROM payloads WHERE item = ?), '')", args{id}, &file)
	return file, err
}

func (s Snapshot) usesFile(file string) (used bool, err error) {
	err = s.scan("SELECT EXISTS (SELECT 1 FROM payloads INDEXED BY payloads_file WHERE body_file <> '' AND body_file = ?)", args{file}, &used)
	return used, err
}
