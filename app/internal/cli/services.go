package cli

import "context"

// services is what the resident runs beside its engine.
func (c *cli) services() []func(context.Context) (stop func()) { return nil }
