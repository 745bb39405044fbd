// Package curl reads curl's flags, with curl's meaning, and writes requests as curl commands.
package curl

import (
	"strings"

	"github.com/spf13/pflag"
)

// Flags holds the curl flags of one command line.
type Flags struct {
	set *pflag.FlagSet

	method, user, bearer, agent, referer, maxTime string
	caCert, cert, key                             string
	get, head, insecure, pathAsIs                 bool
	urls, headers, cookies, uploads, queries      []string
	data, form                                    []argument
}

// argument is a value with the flag that gave it, for flags whose order among each other matters.
type argument struct{ flag, value string }

type appender struct {
	flag string
	to   *[]argument
}

func (a appender) String() string { return "" }
func (a appender) Type() string   { return "string" }
func (a appender) Set(value string) error {
	*a.to = append(*a.to, argument{a.flag, value})
	return nil
}

// NewFlags defines curl's flags in set.
func NewFlags(set *pflag.FlagSet) *Flags {
	f := &Flags{set: set}
	ordered := func(to *[]argument, name, short, usage string) { set.VarP(appender{name, to}, name, short, usage) }

	set.StringVarP(&f.method, "request", "X", "", "the `METHOD`")
	set.StringArrayVarP(&f.headers, "header", "H", nil, "a `HEADER` as 'Name: value', or @file; 'Name:' removes one")
	ordered(&f.data, "json", "", "JSON `DATA` to post, or @file, or @- for standard input")
	ordered(&f.data, "data", "d", "form `DATA` to post, or @file with its line breaks dropped")
	ordered(&f.data, "data-ascii", "", "the same as --data `DATA`")
	ordered(&f.data, "data-binary", "", "`DATA` to post, or @file exactly as it is")
	ordered(&f.data, "data-raw", "", "`DATA` to post, where @ means nothing")
	ordered(&f.data, "data-urlencode", "", "`DATA` to encode and post: name=text or name@file")
	ordered(&f.form, "form", "F", "a multipart `FIELD`: name=text, name=@file or name=<file")
	ordered(&f.form, "form-string", "", "a multipart `FIELD`, taken literally")
	set.StringArrayVarP(&f.uploads, "upload-file", "T", nil, "PUT this `FILE`, or - for standard input")
	set.BoolVarP(&f.get, "get", "G", false, "put the data in the query of a GET")
	set.BoolVarP(&f.head, "head", "I", false, "send a HEAD")
	set.StringArrayVar(&f.urls, "url", nil, "the `URL`")
	set.StringArrayVar(&f.queries, "url-query", nil, "`DATA` to encode and add to the query")
	set.StringVarP(&f.user, "user", "u", "", "`USER:PASSWORD` for Basic authentication")
	set.StringVar(&f.bearer, "oauth2-bearer", "", "a bearer `TOKEN`")
	set.StringArrayVarP(&f.cookies, "cookie", "b", nil, "`COOKIES` as 'name=value; other=value'")
	set.StringVarP(&f.agent, "user-agent", "A", "", "the User-Agent's `NAME`")
	set.StringVarP(&f.referer, "referer", "e", "", "the Referer's `URL`")
	set.StringVarP(&f.maxTime, "max-time", "m", "", "`SECONDS` without progress before a try is given up (default 30)")
	set.BoolVarP(&f.insecure, "insecure", "k", false, "do not verify the server's certificate")
	set.StringVar(&f.caCert, "cacert", "", "trust only the certificates in this PEM `FILE`")
	set.StringVarP(&f.cert, "cert", "E", "", "the client certificate's PEM `FILE`")
	set.StringVar(&f.key, "key", "", "the client key's PEM `FILE`")
	set.BoolVar(&f.pathAsIs, "path-as-is", false, "keep /./ and /../ in the path")
	acceptIdleFlags(set)
	return f
}

// acceptIdleFlags defines the flags that change nothing in a queued request, so that a curl command works unchanged.
func acceptIdleFlags(set *pflag.FlagSet) {
	const switches = `silent/s show-error/S fail/f fail-with-body fail-early include/i show-headers verbose/v location/L
		compressed globoff/g no-buffer/N progress-bar/# no-progress-meter disable/q basic http2 retry-all-errors retry-connrefused`
	const valued = "retry retry-delay retry-max-time connect-timeout max-redirs"
	for flag := range strings.FieldsSeq(switches) {
		name, short, _ := strings.Cut(flag, "/")
		set.BoolP(name, short, false, "")
		set.Lookup(name).Hidden = true
	}
	for name := range strings.FieldsSeq(valued) {
		set.Float64(name, 0, "")
		set.Lookup(name).Hidden = true
	}
}
