package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/secret"
	"github.com/outbox/outbox/internal/text"
)

// ValueIn finds a use's value in the answer that a backend gave. An error is a clause about "its answer".
func ValueIn(answer queue.Answer, use queue.Use, from queue.Origin) (*queue.Value, error) {
	if use.InJSON() {
		return inJSON(answer, use.Where)
	}
	values := answer.Header.Values(use.Where)
	if len(values) == 0 {
		return nil, fmt.Errorf("has no %s header", use.Where)
	}
	value := &queue.Value{Text: []byte(values[0])}
	if secret.MaskAnswerHeader(use.Where, values[0]) != values[0] {
		value.SecretOf = from
	}
	return value, nil
}

func inJSON(answer queue.Answer, pointer string) (*queue.Value, error) {
	found := json.RawMessage(bytes.TrimSpace(bytes.TrimPrefix(answer.Body, []byte("\ufeff"))))
	switch {
	case answer.Truncated:
		return nil, errors.New("was cut short")
	case !json.Valid(found):
		return nil, errors.New("is not JSON")
	}
	for token := range jsontext.Pointer(pointer).Tokens() {
		if found = member(found, token); found == nil {
			return nil, fmt.Errorf("has no %s", text.Line(pointer))
		}
	}
	if found[0] != '"' {
		return &queue.Value{Text: found, Literal: true}, nil
	}
	var plain string
	if err := json.Unmarshal(found, &plain); err != nil {
		return nil, err
	}
	return &queue.Value{Text: []byte(plain)}, nil
}

// member returns a member of an object or an element of an array as it was written, or nil.
func member(parent json.RawMessage, name string) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(parent, &object) == nil {
		return object[name]
	}
	var array []json.RawMessage
	if err := json.Unmarshal(parent, &array); err != nil {
		return nil
	}
	index, err := strconv.ParseUint(name, 10, 31)
	if err != nil || int(index) >= len(array) {
		return nil
	}
	return array[index]
}
