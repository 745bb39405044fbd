package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/outbox/outbox/internal/queue"
)

// common is what a stored task holds beside its action, which is under the name of its kind.
type common struct {
	Needs      queue.Origin     `json:"needs"`
	Conditions queue.Conditions `json:"conditions"`
}

// MarshalJSON writes the task as it is stored.
func (t Task) MarshalJSON() ([]byte, error) {
	stored := map[string]any{string(t.Kind()): t.Action}
	if t.Conditions != 0 {
		stored["conditions"] = t.Conditions
	}
	command, isCommand := t.Action.(*Command)
	if isCommand && command.Needs != "" {
		stored["needs"] = command.Needs
	}
	return json.Marshal(stored)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (t *Task) UnmarshalJSON(data []byte) error {
	var byKind map[queue.Kind]json.RawMessage
	var rest common
	if err := cmp.Or(json.Unmarshal(data, &byKind), json.Unmarshal(data, &rest)); err != nil {
		return err
	}
	for _, action := range Blanks() {
		if stored := byKind[action.Kind()]; stored != nil {
			if command, ok := action.(*Command); ok {
				command.Needs = rest.Needs
			}
			*t = Task{action, rest.Conditions}
			return json.Unmarshal(stored, action)
		}
	}
	return errors.New("it is empty")
}

// Payload is the task as an item stores it.
func (t Task) Payload() (queue.Payload, error) {
	spec, err := t.MarshalJSON()
	return queue.Payload{Spec: spec}, err
}

// Of reads an item's task back. An item of a kind that has no task, such as a request, gives the zero Task.
func Of(kind queue.Kind, p queue.Payload) (t Task, err error) {
	if !isKind(kind) {
		return t, nil
	}
	if err := t.UnmarshalJSON(p.Spec); err != nil {
		return Task{}, fmt.Errorf("the stored task is damaged: %w", err)
	}
	return t, nil
}

// ActionOf reads an item's action back, for the handler of its kind.
func ActionOf[A Action](p queue.Payload) (A, error) {
	var action A
	t, err := Of(action.Kind(), p)
	if err != nil {
		return action, err
	}
	action, ok := t.Action.(A)
	if !ok {
		return action, errors.New("the stored task is damaged: it is of another kind")
	}
	return action, nil
}

// isKind reports whether a kind's items do a task.
func isKind(kind queue.Kind) bool {
	return slices.ContainsFunc(Blanks(), func(a Action) bool { return a.Kind() == kind })
}
