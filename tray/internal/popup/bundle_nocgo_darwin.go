//go:build !cgo

package popup

// bundleNotices has no toolkit in this build, which serves only to check the rest of the package from another system.
func bundleNotices(string) func(title, body string) { return nil }
