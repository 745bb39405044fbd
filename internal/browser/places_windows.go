package browser

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows/registry"

	"github.com/outbox/outbox/internal/home"
)

func systemPlaces(dir home.Dir) (places []Place) {
	local := func(folder string) bool { return exists(filepath.Join(os.Getenv("LOCALAPPDATA"), folder)) }
	for _, p := range []Place{
		{Browser: "Chrome", key: `Google\Chrome`, installed: local(`Google\Chrome`) ||
			local("BraveSoftware")}, // Brave reads it too
		{Browser: "Chromium", key: "Chromium", installed: local("Chromium")},
		{Browser: "Edge", key: `Microsoft\Edge`, installed: local(`Microsoft\Edge`)},
		{Browser: "Firefox", key: "Mozilla", installed: local(`Mozilla\Firefox`), Firefox: true},
	} {
		p.Folder = filepath.Join(dir.String(), "browsers", p.Browser)
		p.key = `Software\` + p.key + `\NativeMessagingHosts\` + HostName
		places = append(places, p)
	}
	return places
}

// Sandboxed lists the browsers that may not start a program. Windows has none.
func Sandboxed() []string { return nil }

func register(p Place) error {
	if p.key == "" {
		return nil
	}
	key, _, err := registry.CreateKey(registry.CURRENT_USER, p.key, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return key.SetStringValue("", p.Manifest())
}

func unregister(p Place) error {
	if p.key == "" {
		return nil
	}
	if err := registry.DeleteKey(registry.CURRENT_USER, p.key); !errors.Is(err, registry.ErrNotExist) {
		return err
	}
	return nil
}

func isRegistered(p Place) bool {
	key, err := registry.OpenKey(registry.CURRENT_USER, p.key, registry.QUERY_VALUE)
	if err != nil {
		return false
	}
	defer key.Close()
	path, _, _ := key.GetStringValue("")
	return path == p.Manifest()
}
