//go:build windows || darwin

package doctor

import "context"

func findServices(context.Context) services {
	builtIn := found(Skipped, "It is part of the system.")
	return services{tray: builtIn, notifications: builtIn, keyring: builtIn}
}
