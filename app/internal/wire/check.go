package wire

import "github.com/outbox/outbox/app/internal/doctor"

// Check is one line of the doctor's report.
type Check struct {
	Name   string        `json:"name"`
	Result doctor.Result `json:"result"`
	Detail string        `json:"detail"`
	Cure   *string       `json:"cure"`
}

// NewChecks converts the doctor's report.
func NewChecks(checks []doctor.Check) []Check {
	converted := make([]Check, len(checks))
	for i, check := range checks {
		converted[i] = Check{check.Name, check.Result, check.Detail, orNull(check.Cure)}
	}
	return converted
}
