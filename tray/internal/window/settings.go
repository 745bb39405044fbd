package window

import (
	"context"
	"maps"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/config"
	"github.com/outbox/outbox/internal/text"
	"github.com/outbox/outbox/internal/view"
)

const noticesKey = "notices"

type preset struct {
	title     string
	span, cap time.Duration // zero for no end, and the cap as it is
}

var presets = []preset{
	{"Keep trying for an hour", time.Hour, 5 * time.Minute},
	{"Keep trying for a day", 24 * time.Hour, 30 * time.Minute},
	{"Keep trying for a week", 7 * 24 * time.Hour, 6 * time.Hour},
	{"Never give up", 0, 0},
}

// settingsPage edits the settings, and shows what they would do before they are saved.
type settingsPage struct {
	w              *Window
	stored         config.Settings
	form           *form
	requests, jobs *policySection
	notices        *checkBox
	login          *loginCheck
	scroll         *container.Scroll
	body, editor   *fyne.Container
}

func newSettingsPage(w *Window) *settingsPage {
	p := &settingsPage{w: w, stored: config.Defaults()}
	p.form = newForm(w, "the settings")
	p.form.check = p.preview
	p.form.saver = func(values map[string]string) func(context.Context) error {
		return func(ctx context.Context) error { return w.outbox.Settings.Set(ctx, values) }
	}
	p.requests = newPolicySection(p.form, "Requests", "requests.", p.stored.Requests)
	p.jobs = newPolicySection(p.form, "Jobs", "jobs.", p.stored.Jobs)
	history := p.form.add("history.keep", "History", "How long finished items are kept.", 90)

	// The check box is the face of a field that is not shown.
	p.form.add(noticesKey, "", "", 0)
	p.notices = newCheckBox("Show notices when work needs you", func(on bool) {
		setting, _ := (&config.Settings{Notices: on}).Find(noticesKey) // the key is a constant
		p.form.fields[noticesKey].SetText(setting.String())
	})
	sections := container.NewVBox(p.requests.content, widget.NewSeparator(), p.jobs.content, widget.NewSeparator(),
		container.NewPadded(container.NewGridWithColumns(2, history, p.notices)))
	p.login = newLoginCheck(w, "It applies at once.")
	buttons := container.NewHBox(newButton("Restore defaults…", p.askToRestore), p.form.save)
	footer := between(p.login.box, container.NewGridWithColumns(2, p.login.remark, p.form.outcome), buttons)
	p.scroll = container.NewVScroll(inset(sections))
	p.editor = stacked(nil, p.scroll, inset(footer))
	p.body = container.NewStack(loading(), p.editor)
	p.editor.Hide()
	return p
}

func (p *settingsPage) content() fyne.CanvasObject { return p.body }

func (p *settingsPage) typedKey(key *fyne.KeyEvent) {
	if isEnter(key) {
		p.form.submit()
	} else {
		scrollByKey(p.scroll, key)
	}
}

func (p *settingsPage) reader() reader {
	return func(ctx context.Context, _ view.Status) (func(), error) {
		settings, err := p.w.outbox.Settings.Get(ctx)
		showLogin := p.login.read()
		return func() {
			showLogin()
			p.stored = settings
			p.form.load(settings.All())
			showOnly(p.body, p.editor)
		}, err
	}
}

func (p *settingsPage) preview() {
	edited := p.stored
	p.form.apply(edited.All())
	p.requests.show(edited.Requests)
	p.jobs.show(edited.Jobs)
	p.notices.show(edited.Notices)
}

func (p *settingsPage) askToRestore() {
	keys := slices.Collect(maps.Keys(p.form.fields))
	const message = "Every setting on this page goes back to its default."
	p.w.confirm("Restore the defaults?", message, "Restore", "Keep mine", func() {
		p.form.discard()
		p.w.do(func(ctx context.Context) error { return p.w.outbox.Settings.Reset(ctx, keys...) })
	})
}

// policySection is the four fields of a backoff policy, beside what they add up to.
type policySection struct {
	content           *fyne.Container
	chart             *chart
	forecast, capNote *widget.Label
	presets           *dropDown
	usual             config.Policy // the default
}

func newPolicySection(f *form, title, prefix string, usual config.Policy) *policySection {
	s := &policySection{chart: newChart(), forecast: label("", bold, wrapped), capNote: label("", small, clipped)}
	s.usual = usual
	s.presets = newDropDown(func() {
		if chosen := s.presets.SelectedIndex(); chosen >= 0 {
			policy := s.chart.policy.lasting(presets[chosen].span, presets[chosen].cap)
			f.fields[prefix+"cap"].SetText(text.Duration(policy.Cap))
			f.fields[prefix+"attempts"].SetText(config.FormatAttempts(policy.Attempts))
			s.presets.ClearSelected()
		}
	})
	for _, preset := range presets {
		s.presets.Options = append(s.presets.Options, preset.title)
	}
	s.presets.PlaceHolder = "Use a preset"
	fields := container.NewVBox(
		between(wide(titleWidth, label(title, bold, large)), container.NewHBox(wide(200, s.presets)), nil),
		f.add(prefix+"cap", "Cap", "No wait is longer than this.", 90),
		f.add(prefix+"base", "Base", "Doubles with each failure, up to the cap.", 90),
		f.add(prefix+"floor", "Floor", "No wait is shorter than this.", 90),
		f.add(prefix+"attempts", "Attempts", "After so many failures, it pauses and tells you.", 90))
	outlook := stacked(lines(s.forecast, s.capNote), s.chart, nil)
	s.content = container.NewPadded(container.NewGridWithColumns(2, fields, outlook))
	return s
}

func (s *policySection) show(edited config.Policy) {
	policy := forecast{edited}
	if policy == s.chart.policy {
		return
	}
	s.chart.policy = policy
	s.chart.Refresh()
	say(s.forecast, policy.summary(), widget.MediumImportance)
	// A cap that is never reached is worth a warning only to a user who has set it.
	if note, reached := policy.capNote(); reached || policy.Cap == s.usual.Cap && policy.Floor <= policy.Cap {
		say(s.capNote, note, widget.LowImportance)
	} else {
		say(s.capNote, note, widget.WarningImportance)
	}
}
