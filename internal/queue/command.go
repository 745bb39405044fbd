package queue

import (
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// DefaultCommandTimeout ends a command that has no timeout of its own.
const DefaultCommandTimeout = 6 * time.Hour

// Command is a program to run, with no shell.
type Command struct {
	Args    []Bytes       `json:"args"`
	Dir     Bytes         `json:"dir"`
	Base    []Bytes       `json:"base,omitempty"` // PATH and HOME as they were when it was queued, as NAME=VALUE
	Env     []Bytes       `json:"env,omitempty"`  // what the user named, which may be secret
	Timeout time.Duration `json:"timeout,omitempty"`
	OKOn    []int         `json:"ok_on,omitempty"`
	FailOn  []int         `json:"fail_on,omitempty"`
}

// Convert turns a list of one kind of string into another.
func Convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, s := range from {
		to[i] = To(s)
	}
	return to
}

// SetEnv takes NAME=VALUE, or NAME for the value that lookup gives.
func (c *Command) SetEnv(entry string, lookup func(string) (string, bool)) error {
	name, value, given := strings.Cut(entry, "=")
	if !given {
		if value, given = lookup(name); !given {
			return Invalidf("--env %s: that variable is not set", FirstWord(name))
		}
	}
	if name == "" {
		return Invalidf("--env takes NAME or NAME=VALUE")
	}
	c.Env = slices.DeleteFunc(slices.Clone(c.Env), func(old Bytes) bool { return strings.HasPrefix(string(old), name+"=") })
	c.Env = append(c.Env, Bytes(name+"="+value))
	return nil
}

// SetArgs sets the program and its arguments, with the PATH and HOME that lookup gives.
func (c *Command) SetArgs(args []string, lookup func(string) (string, bool)) {
	c.Args, c.Base = Convert[Bytes](args), nil
	for _, name := range []string{"PATH", "HOME"} {
		if value, set := lookup(name); set {
			c.Base = append(c.Base, Bytes(name+"="+value))
		}
	}
}

func (c Command) check() error {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return Invalidf("there is no command: put it after --")
	}
	if slices.ContainsFunc(slices.Concat(c.Args, c.Env), func(b Bytes) bool { return strings.Contains(string(b), "\x00") }) {
		return Invalidf("an argument or variable holds a NUL")
	}
	for _, code := range c.OKOn {
		if slices.Contains(c.FailOn, code) {
			return InField("fail-on", Invalidf("exit code %d is in both --ok-on and --fail-on", code))
		}
	}
	return nil
}

// Program is the name of the program, with no folder or .exe.
func (c Command) Program() string {
	return strings.TrimSuffix(filepath.Base(string(c.Args[0])), ".exe")
}

var subcommand = regexp.MustCompile(`^[a-z][a-z-]{0,15}$`)

// Subject names the command in a word or two that can hold no secret: "git push".
func (c Command) Subject() string {
	if len(c.Args) > 1 && subcommand.MatchString(string(c.Args[1])) {
		return c.Program() + " " + string(c.Args[1])
	}
	return c.Program()
}

// String writes the command as it would be typed in a shell.
func (c Command) String() string {
	words := make([]string, len(c.Args))
	for i, arg := range c.Args {
		words[i], _ = syntax.Quote(string(arg), syntax.LangBash) // fails only on NUL, which check refuses
	}
	return strings.Join(words, " ")
}

// Scrub hides the command's secrets in s, and those of any URL in it.
func (c Command) Scrub(s string) string {
	var secrets []string
	for _, entry := range c.Env {
		_, value, _ := strings.Cut(string(entry), "=")
		secrets = append(secrets, value)
	}
	for i := 1; i < len(c.Args); i++ {
		secrets = append(secrets, secretsInArgument(string(c.Args[i-1]), string(c.Args[i]))...)
	}
	return MaskURLsIn(scrub(s, secrets))
}

var (
	secretFlag = regexp.MustCompile(`(?i)^-*[\w-]*(password|passwd|passphrase|token|secret|api[-_]?key|bearer)$`)
	headerLike = regexp.MustCompile(`^([\w-]+): *(.+)$`)
)

// secretsInArgument finds the usual ways of giving one: --password=X, --token X, -u me:X and 'Authorization: X'.
func secretsInArgument(before, arg string) []string {
	if name, value, has := strings.Cut(arg, "="); has && secretFlag.MatchString(name) {
		return []string{value}
	}
	if _, password, has := strings.Cut(arg, ":"); has && (before == "-u" || before == "--user") {
		return []string{password}
	}
	if header := headerLike.FindStringSubmatch(arg); header != nil && IsCredential(header[1]) && (before == "-H" || before == "--header") {
		return append(secretsWithin(header[1], header[2]), header[2])
	}
	if strings.HasPrefix(before, "-") && secretFlag.MatchString(before) {
		return []string{arg}
	}
	return nil
}

func (c Command) masked() Command {
	masked := c
	masked.Args, masked.Env = slices.Clone(c.Args), slices.Clone(c.Env)
	for i, arg := range c.Args[1:] {
		masked.Args[i+1] = Bytes(c.Scrub(string(arg)))
	}
	for i, entry := range c.Env {
		name, _, _ := strings.Cut(string(entry), "=")
		masked.Env[i] = Bytes(name + "=" + Mask)
	}
	return masked
}

// ParseBackend reads the URL of something that work can wait for: http, https, ssh://host or tcp://host:port.
func ParseBackend(raw string) (Origin, error) {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(raw)), "://")
	if scheme == "http" || scheme == "https" {
		u, err := ParseURL(raw)
		if err != nil {
			return "", err
		}
		return OriginOf(u), nil
	}
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || scheme != "ssh" && scheme != "tcp" || !validHost(u.Hostname()) {
		return "", Invalidf("a backend is an http, https, ssh or tcp URL, such as ssh://example.com or tcp://example.com:873")
	}
	port := u.Port()
	if port == "" && scheme == "ssh" {
		port = "22"
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", Invalidf("a %s URL needs a port from 1 to 65535", scheme)
	}
	return Origin(scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)), nil
}
