package window

import (
	"context"
	"errors"
	"os"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// The sources of a token.
const (
	fromKeyring = iota
	fromCommand
)

// The ways to send a token.
const (
	asBearer = iota
	asBasic
	asHeader
)

const commandChoice = "A command that prints it"

// signInForm is the dialog that gives a backend its credential.
type signInForm struct {
	*modal
	was                          queue.Credential
	source, scheme               *choice
	token, command, user, header *field
	lines                        map[*field]fyne.CanvasObject
	sheet                        *fyne.Container
}

func signIn(w *Window, backend queue.Backend) {
	f := &signInForm{
		modal: newModal(w), was: backend.Credential,
		token:   newField(newEntry(), "It goes to the system keyring."),
		command: newField(newEntry(), "A shell line. It runs again when the token is refused."),
		user:    newField(newEntry(), "The token is this user's password."),
		header:  newField(newEntry(), "The token is this header's value."),
	}
	f.token.Password, f.command.PlaceHolder, f.header.PlaceHolder = true, "gh auth token", "X-Api-Key"
	f.source = newChoice(f.arrange, "A token to keep", commandChoice)
	f.scheme = newChoice(f.arrange, "Bearer token", "Basic password", "Named header")
	focus := f.token
	if f.was.Command != nil {
		f.source.choose(fromCommand)
		f.command.stored, focus = f.was.Command.Line(), f.command
		f.command.Text = f.command.stored
	} else if f.was.IsSet() {
		f.token.PlaceHolder = "Leave empty to keep the present one"
	}
	if user, basic := strings.CutPrefix(string(f.was.Scheme), "basic:"); basic {
		f.scheme.choose(asBasic)
		f.user.Text = user
	} else if f.was.Scheme != "" {
		f.scheme.choose(asHeader)
		f.header.Text = f.was.Scheme.Header()
	}
	f.lines = map[*field]fyne.CanvasObject{
		f.token: f.token.line("Token", 340), f.command: f.command.line("Command", 340),
		f.user: f.user.line("User", 340), f.header: f.header.line("Header", 340),
	}
	f.sheet = container.NewVBox(titled("Use", f.source.content), f.lines[f.token], f.lines[f.command],
		titled("Send it as", f.scheme.content), f.lines[f.user], f.lines[f.header])
	f.arrange()
	f.refused = func(err error) {
		f.complain(errors.New(queue.Spell(err, func(queue.Field) string { return "“" + commandChoice + "”" })))
	}
	f.onSubmit("Sign in", func() {
		if change, valid := f.read(); valid {
			f.store(func(ctx context.Context) error {
				return w.outbox.Backends.SignIn(ctx, backend.Origin, change)
			}, func() {})
		}
	})
	f.show("Sign in to "+text.Shorten(backend.Title(), 50), fyne.NewSize(760, 320), f.sheet, focus.entry)
}

func (f *signInForm) arrange() {
	setVisible(f.lines[f.token], f.source.chosen == fromKeyring)
	setVisible(f.lines[f.command], f.source.chosen == fromCommand)
	setVisible(f.lines[f.user], f.scheme.chosen == asBasic)
	setVisible(f.lines[f.header], f.scheme.chosen == asHeader)
	f.sheet.Refresh()
}

// read explains each bad value beside its field.
func (f *signInForm) read() (change queue.SignIn, valid bool) {
	var sourceErr, schemeErr error
	switch {
	case f.source.chosen == fromKeyring && (f.token.edited() || f.was.Keyring == ""):
		change.Token, sourceErr = queue.ParseToken(f.token.Text)
	case f.source.chosen == fromCommand && strings.TrimSpace(f.command.Text) == "":
		sourceErr = errNeeded
	case f.source.chosen == fromCommand && f.command.edited():
		change.Command = queue.ShellCommand(f.command.Text, fromHome(""), os.LookupEnv)
	}
	var scheme queue.Scheme
	switch f.scheme.chosen {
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
