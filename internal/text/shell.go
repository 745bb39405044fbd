package text

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ShellWords writes words as they would be typed at a prompt. Control characters are escaped,
// so the result is safe on a terminal. No word may hold a NUL.
func ShellWords[T ~string](words ...T) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(string(word), syntax.LangBash)
		if strings.HasPrefix(quoted[i], `"`) && strings.Contains(quoted[i], "!") { // bash would put history there
			quoted[i] = "'" + strings.ReplaceAll(string(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
