package secret

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/outbox/outbox/internal/lazy"
)

// Set is the secrets of one request or command. Servers, programs and errors quote what they were given.
type Set []string

// Scrub hides the set's secrets in a text.
func (s Set) Scrub(text string) string {
	longestFirst := slices.SortedFunc(slices.Values(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		if len(secret) >= 4 { // anything shorter would hide ordinary words
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return text
}

// ScrubHeader returns a copy of a header with the set's secrets hidden.
func (s Set) ScrubHeader(header http.Header) http.Header {
	scrubbed := header.Clone()
	for _, values := range scrubbed {
		for i, value := range values {
			values[i] = s.Scrub(value)
		}
	}
	return scrubbed
}

// Each matches a name and its value: in JSON, and in a form.
var namedValues = []func() *regexp.Regexp{
	lazy.Regexp(`"([^"\\]+)"\s*:\s*("(?:[^"\\]|\\.)*"|[\d.-]+)`),
	lazy.Regexp(`(?m)(?:^|[&?])([^&?=\s"]+)=([^&\n"]+)`),
}

// MaskBody hides the set's secrets in a body, and also the values that have a secret's name.
func (s Set) MaskBody(body string) string {
	for _, pattern := range namedValues {
		body = pattern().ReplaceAllStringFunc(body, func(pair string) string {
			parts := pattern().FindStringSubmatch(pair)
			if secretName().MatchString(parts[1]) {
				return strings.TrimSuffix(pair, parts[2]) + Mask
			}
			return pair
		})
	}
	return MaskURLsIn(s.Scrub(body))
}

// InRequest finds the secrets in a request's URL and headers.
func InRequest(address string, header http.Header) Set {
	var found Set
	replaceInURL(address, func(secret string) string {
		plain, _ := url.QueryUnescape(secret)
		found = append(found, secret, plain)
		return secret
	})
	u, err := url.Parse(address)
	if err == nil && u.User != nil { // these go out as a Basic header, which a server may quote
		password, _ := u.User.Password()
		encoded := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		found = append(found, partsOf("Authorization", "Basic "+encoded)...)
	}
	for name, values := range header {
		for _, value := range values {
			if IsCredential(name) || !IsPlain(name) && len(value) >= tokenLength {
				found = append(append(found, value), partsOf(name, value)...)
			}
		}
	}
	return found
}

// partsOf finds the parts of a header's value that a server may quote by themselves.
func partsOf(name, value string) Set {
	if name == "Cookie" {
		var values Set
		for cookie := range strings.SplitSeq(value, ";") {
			_, value, _ := strings.Cut(cookie, "=")
			values = append(values, value)
		}
		return values
	}
	_, token, _ := strings.Cut(value, " ")
	decoded, _ := base64.StdEncoding.DecodeString(token)
	user, password, _ := strings.Cut(string(decoded), ":")
	return Set{token, cmp.Or(password, user)} // an API key often goes as the user, with no password
}

// InCommand finds the secrets in a command's arguments. Every value in env, given as NAME=VALUE, counts as one.
func InCommand(args, env []string) Set {
	var found Set
	for _, entry := range env {
		_, value, _ := strings.Cut(entry, "=")
		found = append(found, value)
	}
	for i := 1; i < len(args); i++ {
		found = append(found, inArgument(args[i-1], args[i])...)
	}
	return found
}

var (
	secretFlag = lazy.Regexp(`(?i)^-*[\w-]*(password|passwd|passphrase|token|secret|api[-_]?key|bearer)$`)
	headerLike = lazy.Regexp(`^([\w-]+): *(.+)$`)
)

// inArgument knows the usual ways of giving a secret: --password=X, --token X, -u me:X and -H 'Authorization: X'.
func inArgument(before, arg string) Set {
	name, value, hasValue := strings.Cut(arg, "=")
	_, password, hasPassword := strings.Cut(arg, ":")
	header := headerLike().FindStringSubmatch(arg)
	switch {
	case hasValue && secretFlag().MatchString(name):
		return Set{value}
	case hasPassword && (before == "-u" || before == "--user"):
		return Set{password}
	case header != nil && IsCredential(header[1]) && (before == "-H" || before == "--header"):
		return append(partsOf(header[1], header[2]), header[2])
	case strings.HasPrefix(before, "-") && secretFlag().MatchString(before):
		return Set{arg}
	}
	return nil
}
