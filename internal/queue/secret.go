package queue

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask stands in for a secret.
const Mask = "***"

var (
	// Any header may carry a secret, so the ones that are shown are listed, not the ones that are hidden.
	plainHeader = regexp.MustCompile(`(?i)^(accept(-.*)?|content-(type|encoding|language)|cache-control|host|idempotency-key|if-.*|origin|user-agent)$`)
	secretName  = regexp.MustCompile(`(?i)token|secret|passw|pwd|key|auth|credential|signature|session|cookie|jwt|^(sig|code|pass|sid)$`)
	webhookURL  = regexp.MustCompile(`(?i)hook|/services/|/bot\d+:|/key/`)
)

// tokenLength is the length from which a value with no telling name is taken for a token.
const tokenLength = 16

// maskHeader returns a copy of header with only the harmless values left readable.
func maskHeader(header http.Header, idempotencyKey string) http.Header {
	masked := header.Clone()
	for name, values := range masked {
		if !plainHeader.MatchString(name) && !slices.Equal(values, []string{idempotencyKey}) {
			masked[name] = slices.Repeat([]string{Mask}, len(values))
		}
	}
	return masked
}

// IsCredential reports whether a header's name marks it as one that signs a request in.
func IsCredential(name string) bool {
	return secretName.MatchString(name) && !plainHeader.MatchString(name)
}

// MaskURL hides a URL's password, secret-looking query values and webhook tokens.
func MaskURL(raw string) string {
	return replaceURLSecrets(raw, func(string) string { return Mask })
}

var urlInText = regexp.MustCompile(`(?i)[a-z]+://[^\s'"]+`)

// MaskURLsIn applies [MaskURL] to each URL in a text.
func MaskURLsIn(s string) string { return urlInText.ReplaceAllStringFunc(s, MaskURL) }

func replaceURLSecrets(raw string, replace func(secret string) string) string {
	address, query, hasQuery := strings.Cut(raw, "?")
	host := 2 // "https:", "", host, path…
	if !strings.Contains(address, "://") {
		host = 0
	}
	parts, webhook := strings.Split(address, "/"), webhookURL.MatchString(address)
	for i, part := range parts {
		if at := strings.LastIndexByte(part, '@'); i == host && at >= 0 {
			parts[i] = replace(part[:at]) + part[at:]
		} else if i > host && webhook && len(part) >= tokenLength {
			parts[i] = replace(part)
		}
	}
	address = strings.Join(parts, "/")
	if !hasQuery {
		return address
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); value != "" && secretName.MatchString(name) {
			pairs[i] = name + "=" + replace(value)
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

// Scrub hides the request's secrets in s, since servers and errors quote what they were sent.
func (r Request) Scrub(s string) string { return scrub(s, r.secrets()) }

func scrub(s string, secrets []string) string {
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= 4 { // anything shorter would blot out ordinary words
			s = strings.ReplaceAll(s, secret, Mask)
		}
	}
	return s
}

func (r Request) secrets() []string {
	var secrets []string
	replaceURLSecrets(r.URL, func(secret string) string {
		plain, _ := url.QueryUnescape(secret)
		secrets = append(secrets, secret, plain)
		return secret
	})
	if u, err := url.Parse(r.URL); err == nil && u.User != nil { // a job's URL keeps them until it is used
		password, _ := u.User.Password()
		secrets = append(secrets, secretsWithin("Authorization", BasicAuth(u.User.Username()+":"+password))...)
	}
	for name, values := range r.Header {
		for _, value := range values {
			if IsCredential(name) || !plainHeader.MatchString(name) && len(value) >= tokenLength {
				secrets = append(append(secrets, value), secretsWithin(name, value)...)
			}
		}
	}
	return secrets
}

// secretsWithin finds the parts of a header's value that a server may quote by themselves.
func secretsWithin(name, value string) []string {
	if name == "Cookie" {
		var values []string
		for cookie := range strings.SplitSeq(value, ";") {
			_, value, _ := strings.Cut(cookie, "=")
			values = append(values, value)
		}
		return values
	}
	_, token, _ := strings.Cut(value, " ")
	decoded, _ := base64.StdEncoding.DecodeString(token)
	user, password, _ := strings.Cut(string(decoded), ":")
	return []string{token, cmp.Or(password, user)} // an API key often goes as the user, with no password
}
