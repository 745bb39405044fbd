package window

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/outbox/outbox/internal/queue"
)

const clientSecretKey queue.Field = "client-secret-stdin"

var (
	grants     = []queue.Grant{queue.Browser, queue.Device, queue.ClientCredentials}
	oauthSpecs = []struct {
		key         queue.Field
		title, hint string
	}{
		{"issuer", "Issuer", "The provider's URL."},
		{"client-id", "Client ID", "What the provider calls Outbox."},
		{"scope", "Scopes", "Optional, with spaces between."},
		{clientSecretKey, "Client secret", "Only if the provider gave one."},
		{"auth-url", "Sign-in URL", "Only where there is no issuer."},
		{"token-url", "Token URL", "Only where there is no issuer."},
	}
)

// oauthFields is the part of the sign-in form that describes an OAuth client.
type oauthFields struct {
	was     *queue.OAuth
	grant   *choice
	fields  map[queue.Field]*field
	content *fyne.Container
}

func newOAuthFields(was *queue.OAuth) *oauthFields {
	f := &oauthFields{was: was, fields: map[queue.Field]*field{}}
	f.grant = newChoice(func() {}, "In the browser", "With a code", "With no person")
	f.content = container.NewVBox(titled("Sign in", f.grant.content))
	var stored map[queue.Field]string
	if was != nil {
		f.grant.choose(slices.Index(grants, was.Grant))
		stored = map[queue.Field]string{
			"issuer": was.Issuer, "client-id": was.ClientID, "scope": strings.Join(was.Scopes, " "),
		}
		if was.Issuer == "" {
			stored["auth-url"], stored["token-url"] = cmp.Or(was.DeviceURL, was.AuthURL), was.TokenURL
		}
	}
	for _, spec := range oauthSpecs {
		added := newField(newEntry(), spec.hint)
		added.stored, added.Text, added.Password = stored[spec.key], stored[spec.key], spec.key == clientSecretKey
		f.fields[spec.key] = added
		f.content.Add(added.line(spec.title, signInWidth))
	}
	return f
}

// read repeats the last sign-in, with its secret, if nothing else has been changed.
func (f *oauthFields) read() queue.Login {
	typed := func(key queue.Field) string { return strings.TrimSpace(f.fields[key].Text) }
	login := queue.Login{ClientSecret: typed(clientSecretKey)}
	changed := f.was == nil || f.was.Grant != grants[f.grant.chosen]
	for key, field := range f.fields {
		changed = changed || key != clientSecretKey && field.edited()
	}
	if changed {
		login.OAuth = &queue.OAuth{
			Grant: grants[f.grant.chosen], ClientID: typed("client-id"), Scopes: strings.Fields(typed("scope")),
			Issuer: typed("issuer"), AuthURL: typed("auth-url"), TokenURL: typed("token-url"),
		}
	}
	return login
}
