package window

import (
	"testing"
	"time"

	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/desktop"
)

// The first text fields of the settings page.
const (
	capField = iota
	baseField
)

func (u *user) settings() config.Settings { return must(u.outbox.Settings.Get(u.ctx)) }

func TestSettingsPreviewThenSave(t *testing.T) {
	u := newUser(t)
	u.open(desktop.Place{Page: desktop.Settings})
	u.sees("Pauses after about 4 minutes, 8m28s at most.", "The cap is never reached: the longest wait is 4m16s.")
	u.fill(capField, "60 sec")
	u.sees("4m at most", "The cap applies after 5 failures.")
	wantEqual(t, "the charted cap", visible[*chart](u)[0].policy.Cap, time.Minute)

	u.fill(baseField, "soon")
	u.sees(`"soon" is not a duration`)
	u.tap("Save")
	wantEqual(t, "the settings", u.settings(), config.Defaults())

	u.fill(baseField, "2s")
	visible[*widget.Check](u)[0].SetChecked(false)
	u.tap("Save")
	u.sees("Saved")
	wantEqual(t, "the cap as it was understood", visible[*entry](u)[capField].Text, "1m")
	wantEqual(t, "the cap", u.settings().Requests.Cap, time.Minute)
	wantEqual(t, "notices", u.settings().Notices, false)

	u.tap("Restore defaults…")
	u.tap("Restore")
	wantEqual(t, "the settings", u.settings(), config.Defaults())
	wantEqual(t, "the cap shown", visible[*entry](u)[capField].Text, "30m")
	wantEqual(t, "the check box", visible[*widget.Check](u)[0].Checked, true)
}

func TestSettingsFollowOthersButKeepWhatIsTyped(t *testing.T) {
	u := newUser(t)
	u.open(desktop.Place{Page: desktop.Settings})
	u.fill(capField, "9m")
	if err := u.outbox.Settings.Set(u.ctx, map[string]string{"requests.cap": "7m", "requests.base": "3s"}); err != nil {
		t.Fatal(err)
	}
	u.open(desktop.Place{})
	wantEqual(t, "the typed field", visible[*entry](u)[capField].Text, "9m")
	wantEqual(t, "the other field", visible[*entry](u)[baseField].Text, "3s")
}

func TestEveryPresetReachesTheCap(t *testing.T) {
	u := newUser(t)
	u.open(desktop.Place{Page: desktop.Settings})
	for _, preset := range presets {
		for _, choice := range visible[*widget.Select](u) {
			choice.SetSelected(preset.title)
		}
		u.seesNo("never reached")
		u.tap("Save")
		wantEqual(t, "the cap of requests", u.settings().Requests.Cap, preset.cap)
		wantEqual(t, "the cap of jobs", u.settings().Jobs.Cap, preset.cap)
	}
	u.sees("Pauses after about 7 days")
}
