package intake

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// On Windows a command is read twice: cmd takes out its carets, and then the program splits it into words.
func readCmd(in *input, yield found) error {
	c := cmdReader{lines: bufio.NewReader(in), yield: yield}
	for !c.ended {
		if in.nextPiece(); c.nextLine() {
			c.scan()
		}
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

type cmdReader struct {
	lines *bufio.Reader
	yield found
	ended bool
	err   error

	number int    // of the current line
	rest   string // what is left of it, with "\n" at its end

	start   int // the line on which the current command starts
	command strings.Builder
	browser bool // it has a browser's ^" quotes
}

func (c *cmdReader) fail(err error) { c.err = line(c.number).Blame(err) }

func (c *cmdReader) nextLine() bool {
	next, err := c.lines.ReadString('\n')
	c.number++
	c.rest = strings.TrimSuffix(strings.TrimSuffix(next, "\n"), "\r") + "\n"
	switch c.ended = err != nil; {
	case c.ended && !errors.Is(err, io.EOF):
		c.fail(err)
	case !utf8.ValidString(next):
		c.fail(queue.Invalidf("it is not UTF-8: save the file as UTF-8"))
	}
	return c.err == nil
}

// scan reads the commands of one line, and of those that continue it.
func (c *cmdReader) scan() {
	c.start = c.number
	for quoted := false; c.err == nil && c.rest != ""; {
		if name := variableAt(c.rest); name != "" {
			c.fail(neverRun("the variable " + text.Shorten(name, 40)))
			return
		}
		switch char := c.take(); {
		case char == '\n', char == '&' && !quoted:
			c.finish()
		case char == '^' && !quoted:
			c.escape()
		case char == '|' && !quoted:
			c.fail(neverRun("a pipe (|)"))
		case (char == '<' || char == '>') && !quoted:
			c.fail(neverRun("a redirection (" + string(char) + ")"))
		default:
			quoted = quoted != (char == '"')
			c.command.WriteByte(char)
		}
	}
}

func (c *cmdReader) take() (char byte) {
	char, c.rest = c.rest[0], c.rest[1:]
	return char
}

// escape takes what follows a caret as it is. At a line's end, that is the start of the next line.
func (c *cmdReader) escape() {
	if strings.TrimLeft(c.rest, " \t") == "\n" && (c.ended || !c.nextLine()) {
		return
	}
	char := c.take()
	c.browser = c.browser || char == '"'
	c.command.WriteByte(char)
	if char == '\n' && !c.ended {
		c.nextLine()
	}
	if c.rest == "" {
		c.rest = "\n"
	}
}

func (c *cmdReader) finish() {
	words, closed := splitWords(c.command.String(), c.browser)
	switch {
	case len(words) > maxParts:
		c.fail(errTooManyParts)
	case closed:
		c.err = command{place: line(c.start), words: words}.give(c.yield)
	default:
		c.fail(queue.Invalidf("a quote is not closed"))
	}
	c.command.Reset()
	c.start, c.browser = c.number, false
}

var (
	variable      = regexp.MustCompile(`^%[A-Za-z_]\w*%`)
	percentEscape = regexp.MustCompile(`^%[[:xdigit:]]{2}\w*%[[:xdigit:]]{2}`)
)

// variableAt is the %NAME% with which s starts, if any. The %C3% of %C3%A9 is none.
func variableAt(s string) string {
	if s[0] != '%' || percentEscape.MatchString(s) {
		return ""
	}
	return variable.FindString(s)
}

// splitWords splits as Microsoft's C library does, where backslashes escape only before a quote.
// But a browser doubles them all, so in its commands every pair stands for one.
func splitWords(s string, browser bool) (words []string, closed bool) {
	var word strings.Builder
	quoted, started := false, false
	for s += " "; s != "" && len(words) <= maxParts; {
		rest := strings.TrimLeft(s, `\`)
		slashes, char := len(s)-len(rest), rest[0]
		s, started = rest[1:], started || slashes > 0
		if char == '"' || browser && slashes%2 == 0 {
			word.WriteString(strings.Repeat(`\`, slashes/2))
		} else {
			word.WriteString(strings.Repeat(`\`, slashes))
		}
		switch {
		case (char == ' ' || char == '\t' || char == '\n') && !quoted:
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		case char != '"' || slashes%2 == 1:
			word.WriteByte(char)
		case quoted && strings.HasPrefix(s, `"`):
			word.WriteByte('"')
			s = s[1:]
		default:
			quoted = !quoted
		}
		started = true
	}
	return words, !quoted
}
