package e2e

import (
	byteorder "encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAllowingAnExtensionWritesItsBrowsersManifests(t *testing.T) {
	t.Parallel()
	const name, backend = "/io.github.outbox.outbox.json", "https://api.example.com"
	const brave, firefox = ".config/BraveSoftware/Brave-Browser/NativeMessagingHosts" +
		name, ".mozilla/native-messaging-hosts" + name
	o, first, second := newOutbox(t), strings.Repeat("a", 32), strings.Repeat("b", 32)
	o.write(".config/BraveSoftware/Brave-Browser/Local State", "")
	o.write(".mozilla/firefox/profiles.ini", "")
	o.try("browser", "allow", "../x", "--backend", backend).want(t, 2, "not an extension's id")
	for _, id := range []string{strings.ToUpper(first), "chrome-extension://" + second + "/", "notes@example.com"} {
		o.run("browser", "allow", id, "--backend", backend+"/v1", "--profile-dir", "profile")
	}
	wantText(t, o.read(brave)+o.read("profile/NativeMessagingHosts"+name), first, second, o.path, "allowed_origins")
	wantNoText(t, o.read(firefox), "allowed_origins")
	wantNoText(t, o.run("browser", "list"), "Edge", "/v1")

	// A browser knows nothing of OUTBOX_HOME.
	call := `{"id":1,"op":"status"}`
	frame := string(byteorder.NativeEndian.AppendUint32(nil, uint32(len(call)))) + call
	host := o.startProgram(frame, "env", "-u", "OUTBOX_HOME", o.path, filepath.Join(o.dir, firefox), "notes@example.com")
	wantText(t, host.wait().want(t, 0).stdout, `"backends":["`+backend)

	o.must(os.Remove(filepath.Join(o.dir, firefox)))
	o.write("snap/firefox/x", "")
	o.try("doctor").want(t, 1, "Firefox has no manifest", "outbox browser allow notes@example.com", "snap")
	o.run("browser", "remove", first)
	wantNoText(t, o.read(brave), first)
	o.run("browser", "remove", second)
	o.run("browser", "remove", "notes@example.com")
	wantEqual(t, "the manifests that are left", o.tool("find", ".", "-name", "io.github.*"), "")
}
