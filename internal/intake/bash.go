package intake

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

func readBash(source *input, yield found) error {
	in := &rationed{input: source}
	for statement, err := range syntax.NewParser().StmtsSeq(in) {
		if in.err != nil {
			return line(1 + in.breaks).Blame(in.err)
		}
		if err != nil {
			return badBash(err)
		}
		if err := readStatement(statement, yield); err != nil {
			return err
		}
		in.nextPiece()
	}
	return in.err
}

func badBash(err error) error {
	if bad, ok := errors.AsType[syntax.ParseError](err); ok {
		return placeOf(bad.Pos).Blame(queue.Invalidf("it is not a command for bash: %s", text.Shorten(bad.Text, 120)))
	}
	return queue.Invalidf("it is not a command for bash: %w", err)
}

// placeOf allows for the parser's count of lines, which stops at a quarter of a million.
func placeOf(at syntax.Pos) queue.Place {
	if at.Line() == 0 {
		return queue.Place("byte " + strconv.Itoa(int(at.Offset())))
	}
	return line(int(at.Line()))
}

func refuse(at syntax.Pos, what string) error { return placeOf(at).Blame(neverRun(what)) }

func readStatement(statement *syntax.Stmt, yield found) error {
	if statement.Background || statement.Negated {
		return refuse(statement.Pos(), "an & or ! outside quotes")
	}
	switch cmd := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c, err := readCall(cmd, statement.Redirs)
		if err != nil {
			return err
		}
		return c.give(yield)
	case *syntax.BinaryCmd:
		switch cmd.Op {
		case syntax.AndStmt:
		case syntax.OrStmt:
			return refuse(cmd.OpPos, "an ||")
		default:
			return refuse(cmd.OpPos, "a pipe (|)")
		}
		if err := readStatement(cmd.X, yield); err != nil {
			return err
		}
		return readStatement(cmd.Y, yield)
	case *syntax.DeclClause:
		return refuse(cmd.Pos(), "setting a variable")
	}
	return refuse(statement.Pos(), "a loop, condition or other compound command")
}

func readCall(call *syntax.CallExpr, redirects []*syntax.Redirect) (command, error) {
	c := command{place: placeOf(call.Pos())}
	if len(call.Assigns) > 0 {
		return c, refuse(call.Pos(), "setting the variable "+call.Assigns[0].Name.Value)
	}
	for _, word := range call.Args {
		value, err := readWord(word)
		if err != nil {
			return c, err
		}
		c.words = append(c.words, value)
	}
	for _, redirect := range redirects {
		if redirect.Op != syntax.Hdoc || redirect.N != nil {
			return c, refuse(redirect.Pos(), "a redirection ("+redirect.Op.String()+")")
		}
		document, err := readDocument(redirect)
		if err != nil {
			return c, err
		}
		c.stdin = strings.NewReader(document)
	}
	return c, nil
}

func readDocument(redirect *syntax.Redirect) (string, error) {
	if redirect.Hdoc == nil {
		return "", nil
	}
	if err := checkLiteral(redirect.Hdoc.Parts); err != nil {
		return "", err
	}
	if end := redirect.Word.Lit(); end == "" || strings.Contains(end, `\`) { // quoted, so a backslash means nothing
		return redirect.Hdoc.Lit(), nil
	}
	return expand.Document(new(expand.Config), redirect.Hdoc)
}

// What a backslash escapes outside quotes, and inside double ones. The expand package misses a line's end that follows an escaped backslash.
var (
	bareEscape   = regexp.MustCompile(`\\(?:\n|(.))`)
	quotedEscape = regexp.MustCompile(`\\(?:\n|([$"\\\x60]))`)
)

func readWord(word *syntax.Word) (string, error) {
	if err := checkStart(word); err != nil {
		return "", err
	}
	if braceParts(word) > maxParts {
		return "", placeOf(word.Pos()).Blame(errTooManyParts)
	}
	if syntax.SplitBraces(word) {
		return "", refuse(word.Pos(), "a {list} outside quotes")
	}
	if err := checkLiteral(word.Parts); err != nil {
		return "", err
	}
	var value strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(bareEscape.ReplaceAllString(part.Value, "$1"))
		case *syntax.DblQuoted:
			value.WriteString(quotedEscape.ReplaceAllString((&syntax.Word{Parts: part.Parts}).Lit(), "$1"))
		default:
			unquoted, err := expand.Literal(new(expand.Config), &syntax.Word{Parts: []syntax.WordPart{part}})
			if err != nil {
				return "", badBash(err)
			}
			value.WriteString(unquoted)
		}
	}
	return value.String(), nil
}

// braceParts counts the marks for each of which [syntax.SplitBraces] keeps a record.
func braceParts(word *syntax.Word) (count int) {
	for _, part := range word.Parts {
		if bare, ok := part.(*syntax.Lit); ok {
			for _, mark := range []string{"{", "}", ",", "."} {
				count += strings.Count(bare.Value, mark)
			}
		}
	}
	return count
}

// checkStart refuses the words that would be taken for something other than what was meant.
func checkStart(word *syntax.Word) error {
	bare, ok := word.Parts[0].(*syntax.Lit)
	switch place := placeOf(word.Pos()); {
	case !ok:
	case strings.HasPrefix(bare.Value, "~"):
		return place.Blame(neverRun("a ~ for the home folder"))
	case strings.IndexAny(bare.Value, "‘’“”„") == 0:
		return place.Blame(queue.Invalidf(`it has typographic quotes, which no shell knows: retype them as ' or "`))
	case strings.Contains(bare.Value, "\u00a0"):
		return place.Blame(queue.Invalidf("it has a no-break space outside quotes: retype it as a plain one"))
	case len(word.Parts) == 1 && strings.TrimSpace(bare.Value) == `\`:
		return place.Blame(queue.Invalidf(`a space follows a \ that should end the line`))
	}
	return nil
}

// lossyEscape is a NUL, at which bash drops the rest of the word, or half of a UTF-16 pair.
var lossyEscape = regexp.MustCompile(`\\(0{3}|0{1,2}([^0-7]|$)|x00|u0000|U0{8}|(x0|u0{1,3}|U0{1,7})([^[:xdigit:]]|$)|c@|u[dD][89a-fA-F][[:xdigit:]]{2})`)

// checkLiteral refuses all but text and quotes, which is what makes it safe to expand the rest.
func checkLiteral(parts []syntax.WordPart) error {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
		case *syntax.SglQuoted:
			if part.Dollar && lossyEscape.MatchString(strings.ReplaceAll(part.Value, `\\`, "_")) {
				return placeOf(part.Pos()).Blame(queue.Invalidf("its $'…' holds a NUL or half a character, which bash would lose: give the body as a file"))
			}
		case *syntax.DblQuoted:
			if err := checkLiteral(part.Parts); err != nil {
				return err
			}
		case *syntax.ParamExp:
			if part.Param == nil {
				return refuse(part.Pos(), "a variable")
			}
			return refuse(part.Pos(), "the variable $"+text.Shorten(part.Param.Value, 40))
		case *syntax.CmdSubst:
			return refuse(part.Pos(), "a command substitution, $(…) or `…`,")
		default:
			return refuse(part.Pos(), "an arithmetic, process or pattern substitution")
		}
	}
	return nil
}
