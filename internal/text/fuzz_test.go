package text

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"50ms", "1h30m", "30 min", ".5 weeks", "36500d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		d, err := ParseDuration(typed)
		if err != nil {
			return
		}
		if again, err := ParseDuration(Duration(d)); err != nil || again != d || d < time.Millisecond || About(d) == "" {
			t.Errorf("%v is written %s, and read back as %v (%v)", d, Duration(d), again, err)
		}
	})
}

func FuzzWhen(f *testing.F) {
	for _, seed := range []string{"2h", "2027-01-05T09:00+01:00", "Jan 5, 2027 3 PM UTC", "2027/1/5 09:00:00.5"} {
		f.Add(seed)
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.FixedZone("", 3600))
	f.Fuzz(func(t *testing.T, typed string) {
		at, err := ParseWhen(typed, now)
		if err != nil {
			return
		}
		if again, err := ParseWhen(at.Format(time.RFC3339Nano), now); err != nil || !again.Equal(at) {
			t.Errorf("%v is read back as %v (%v)", at, again, err)
		}
	})
}

func FuzzCodes(f *testing.F) {
	f.Add("404, 300-303 0")
	f.Fuzz(func(t *testing.T, typed string) {
		if codes, _ := ParseCodes(typed); slices.ContainsFunc(codes, func(code int) bool { return code < 0 || code > 999 }) {
			t.Errorf("it gives %v", codes)
		}
	})
}

func FuzzLine(f *testing.F) {
	f.Add("a\r\n\x1b[2J\u202e\xff é")
	f.Fuzz(func(t *testing.T, s string) {
		if line := Shorten(Line(s), 8); !utf8.ValidString(line) || utf8.RuneCountInString(line) > 8 ||
			strings.ContainsFunc(line, unicode.IsControl) {
			t.Errorf("it gives %q", line)
		}
	})
}
