package window

import (
	"context"
	"errors"
	"os"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// The choices of the sign-in form.
const (
	fromKeyring = "A token to keep"
	fromCommand = "A command that prints it"

	asBearer = "Bearer token"
	asBasic  = "Basic password"
	asHeader = "Named header"
)

// signInForm is the dialog that gives a backend its credential.
type signInForm struct {
	*modal
	was                          queue.Credential
	source, scheme               *widget.RadioGroup
	token, command, user, header *field
	lines                        map[string]fyne.CanvasObject // by the choice that shows each
	sheet                        *fyne.Container
}

func signIn(w *Window, backend queue.Backend) {
	f := &signInForm{
		modal: newModal(w), was: backend.Credential,
		token:   newField(newEntry(w), "It goes to the system keyring."),
		command: newField(newEntry(w), "A shell line. It runs again when the token is refused."),
		user:    newField(newEntry(w), "The token is this user's password."),
		header:  newField(newEntry(w), "The token is this header's value."),
	}
	f.token.Password, f.command.PlaceHolder, f.header.PlaceHolder = true, "gh auth token", "X-Api-Key"
	f.source, f.scheme = choice(f.arrange, fromKeyring, fromCommand), choice(f.arrange, asBearer, asBasic, asHeader)
	focus := f.token
	if f.was.Command != nil {
		f.source.Selected, f.command.stored, focus = fromCommand, f.was.Command.Line(), f.command
		f.command.Text = f.command.stored
	} else if f.was.IsSet() {
		f.token.PlaceHolder = "Leave empty to keep the present one"
	}
	if user, basic := strings.CutPrefix(string(f.was.Scheme), "basic:"); basic {
		f.scheme.Selected, f.user.Text = asBasic, user
	} else if f.was.Scheme != "" {
		f.scheme.Selected, f.header.Text = asHeader, f.was.Scheme.Header()
	}
	f.lines = map[string]fyne.CanvasObject{
		fromKeyring: f.token.line("Token", 340, nil), fromCommand: f.command.line("Command", 340, nil),
		asBasic: f.user.line("User", 340, nil), asHeader: f.header.line("Header", 340, nil),
	}
	f.sheet = container.NewVBox(titled("Use", f.source), f.lines[fromKeyring], f.lines[fromCommand],
		titled("Send it as", f.scheme), f.lines[asBasic], f.lines[asHeader])
	f.arrange()
	f.refused = func(err error) {
		f.complain(errors.New(queue.Spell(err, func(queue.Field) string { return "“" + fromCommand + "”" })))
	}
	f.onSubmit("Sign in", func() {
		if change, valid := f.read(); valid {
			f.store(func(ctx context.Context) error { return w.outbox.Backends.SignIn(ctx, backend.Origin, change) }, func() {})
		}
	}, f.token.entry, f.command.entry, f.user.entry, f.header.entry)
	f.show("Sign in to "+text.Shorten(backend.Title(), 50), fyne.NewSize(840, 350), f.sheet, focus.entry)
}

func (f *signInForm) arrange() {
	for option, line := range f.lines {
		setVisible(line, option == f.source.Selected || option == f.scheme.Selected)
	}
	f.sheet.Refresh()
}

// read explains each bad value beside its field.
func (f *signInForm) read() (change queue.SignIn, valid bool) {
	var sourceErr, schemeErr error
	switch {
	case f.source.Selected == fromKeyring && (f.token.edited() || f.was.Keyring == ""):
		change.Token, sourceErr = queue.ParseToken(f.token.Text)
	case f.source.Selected == fromCommand && strings.TrimSpace(f.command.Text) == "":
		sourceErr = errNeeded
	case f.source.Selected == fromCommand && f.command.edited():
		change.Command = queue.ShellCommand(f.command.Text, fromHome(""), os.LookupEnv)
	}
	var scheme queue.Scheme
	switch f.scheme.Selected {
	case asBasic:
		if scheme, schemeErr = queue.ParseScheme("basic:" + f.user.Text); schemeErr != nil {
			schemeErr = errors.New("give a user name, with no colon in it")
		}
	case asHeader:
		scheme, schemeErr = queue.ParseScheme("header:" + f.header.Text)
	}
	change.Scheme = &scheme
	f.token.explain(sourceErr)
	f.command.explain(sourceErr)
	f.user.explain(schemeErr)
	f.header.explain(schemeErr)
	return change, sourceErr == nil && schemeErr == nil
}
