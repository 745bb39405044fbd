package queue

import (
	"slices"
	"time"
)

// maxSubmission bounds the input of a program's own function, which is held in memory.
const maxSubmission = 16 << 20

// BuiltIn reports whether Outbox itself has the handler for a kind. Any other is a program's own function.
func (k Kind) BuiltIn() bool {
	return slices.Contains([]Kind{KindRequest, KindCommand, KindExport, KindFolder}, k)
}

// FunctionKind is the kind of the work of a program's own function.
func FunctionKind(name string) (Kind, error) {
	if Kind(name).BuiltIn() {
		return "", Invalidf("the name %q is Outbox's own", name)
	}
	_, err := parseName(name)
	return Kind(name), err
}

// Submission is work for a program's own function, on its way into the queue.
type Submission struct {
	Function string
	Input    []byte
	Options  Draft // with no request in it
}

// Check refuses a submission that could never run, and returns its kind.
func (s Submission) Check(now time.Time) (Kind, error) {
	if len(s.Input) > maxSubmission {
		return "", Invalidf("the input is larger than the limit of 16 MiB")
	}
	if err := s.Options.checkOptions(now); err != nil {
		return "", err
	}
	return FunctionKind(s.Function)
}
