//go:build windows || darwin

package chooser

import (
	"context"
	"errors"
)

// Choose fails: only a freedesktop portal is supported.
func Choose(context.Context, Kind, string) (path string, _ error) { return "", errors.ErrUnsupported }
