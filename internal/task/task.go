// Package task holds jobs, and what a job or a queued command does.
//
// Each kind of task is one file here: its fields, its checks, its secrets and its description.
// The command line and the window build their forms from those.
package task

import (
	"slices"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// Action is what a task does. Each kind has its own type.
type Action interface {
	Kind() queue.Kind
	// Fields lists what can be set from one line of text, bound to the action. An empty value puts back the default.
	Fields() []config.Setting
	// Watches reports whether a change to a folder starts it, with no schedule.
	Watches() bool
	// Scrub hides the action's secrets in its output.
	Scrub(output string) string
	// String says on one line what it does.
	String() string

	check() error
	assign(*queue.Item) // sets what the item waits for, and its subject
	facts() []Fact
	clone() Action
	mask()
}

// Blanks returns an empty action of each kind.
func Blanks() []Action { return []Action{new(Command), new(Export), new(Folder)} }

// Task is the work of a job, or of one queued command. A request has the zero Task.
type Task struct {
	Action
	Conditions queue.Conditions
}

// Check refuses a task that could not work on any machine.
func (t Task) Check() error {
	if t.Action == nil {
		return queue.Invalidf("a job takes exactly one of: a command, %s and %s",
			queue.Field("export"), queue.Field("folder"))
	}
	return t.check()
}

// Assign makes an item one that does the task.
func (t Task) Assign(it *queue.Item) {
	it.Lane = queue.Lane{Kind: t.Kind(), Conditions: t.Conditions}
	t.assign(it)
}

// Clone returns a task whose fields can be set without changing t.
func (t Task) Clone() Task {
	if t.Action != nil {
		t.Action = t.clone()
	}
	return t
}

// Masked returns the task with its secrets hidden.
func (t Task) Masked() Task {
	t = t.Clone()
	if t.Action != nil {
		t.mask()
	}
	return t
}

// Fact is one line of a description.
type Fact struct{ Name, Value string }

// Facts describes the task, leaving out what is not set.
func (t Task) Facts() []Fact {
	if t.Action == nil {
		return nil
	}
	facts := append(t.facts(), Fact{"Only when", t.Conditions.String()})
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

func factsOf(fields []config.Setting) []Fact {
	facts := make([]Fact, len(fields))
	for i, field := range fields {
		facts[i] = Fact{text.Capitalize(field.Key), field.String()}
	}
	return facts
}
