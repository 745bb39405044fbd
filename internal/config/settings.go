package config

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/text"
)

// Policy says how long to wait after a failure, and when to stop trying.
type Policy struct {
	Base, Cap, Floor time.Duration
	Attempts         int
}

// Unlimited is the number of attempts of work that never pauses.
const Unlimited = math.MaxInt

func parseAttempts(s string) (int, error) {
	const most = 1_000_000
	if strings.EqualFold(s, "unlimited") {
		return Unlimited, nil
	}
	n, err := CountUpTo(most)(s)
	if err != nil {
		return 0, queue.Invalidf("%w, or unlimited", err)
	}
	return n, nil
}

// FormatAttempts writes a number of attempts as the settings read it. Zero, which leaves them to the policy, is empty.
func FormatAttempts(n int) string {
	if n == Unlimited {
		return "unlimited"
	}
	return formatOptional(n)
}

// Ceiling is min(cap, base × 2ⁿ): the range from which the wait after the n-th failure is drawn.
func (p Policy) Ceiling(n int) time.Duration {
	if p.Base > p.Cap>>n { // shifting the cap down cannot overflow
		return p.Cap
	}
	return p.Base << n
}

// Longest is the most that any backoff can last.
func (p Policy) Longest() time.Duration { return max(p.Floor, p.Cap) }

// ProxyKey is the key of the setting for the proxy.
const ProxyKey = "proxy"

// Settings are the user's choices for the whole outbox.
type Settings struct {
	Requests, Jobs Policy
	KeepHistory    time.Duration
	Notices        bool
	NoticeCommand  string // a shell line that hears of each notice; empty for none
	API            API
	Proxy          queue.Proxy
	UploadLimit    int64 // bytes a second, of all bodies together; zero for no limit
	Held           bool  // nothing is sent until the user releases it
}

// Defaults are in force wherever the user has set nothing.
func Defaults() Settings {
	return Settings{
		Requests:    Policy{Base: 2 * time.Second, Cap: 30 * time.Minute, Floor: time.Second, Attempts: 8},
		Jobs:        Policy{Base: time.Minute, Cap: 6 * time.Hour, Floor: 30 * time.Second, Attempts: 8},
		KeepHistory: 7 * 24 * time.Hour,
		Notices:     true,
		API:         autoAPI,
		Proxy:       queue.SystemProxy,
	}
}

// Policy is the policy of that name.
func (s Settings) Policy(name queue.PolicyName) Policy {
	if name == queue.RequestPolicy {
		return s.Requests
	}
	return s.Jobs
}

// All lists the settings, bound to the fields of s.
func (s *Settings) All() []Setting {
	return slices.Concat(s.Requests.settings("requests."), s.Jobs.settings("jobs."), []Setting{
		Bind("history.keep", &s.KeepHistory, text.ParseDuration, text.Duration),
		Bind("notices", &s.Notices, parseSwitch, formatSwitch),
		Bind("notices.command", &s.NoticeCommand, parseLine, Verbatim),
		Bind(APIKey, &s.API, parseAPI, API.String),
		Bind("upload.limit", &s.UploadLimit, parseBandwidth, formatBandwidth),
		Bind(ProxyKey, &s.Proxy, queue.ParseProxy, Verbatim),
	})
}

func (p *Policy) settings(prefix string) []Setting {
	return []Setting{
		Bind(prefix+"base", &p.Base, text.ParseDuration, text.Duration),
		Bind(prefix+"cap", &p.Cap, text.ParseDuration, text.Duration),
		Bind(prefix+"floor", &p.Floor, text.ParseDuration, text.Duration),
		Bind(prefix+"attempts", &p.Attempts, parseAttempts, FormatAttempts),
	}
}

// Find looks a setting up by its key, in either letter case.
func (s *Settings) Find(key string) (Setting, error) {
	var keys []string
	for _, setting := range s.All() {
		if strings.EqualFold(setting.Key, strings.TrimSpace(key)) {
			return setting, nil
		}
		keys = append(keys, setting.Key)
	}
	return Setting{}, queue.Invalidf("there is no setting %q; there are %s", key, strings.Join(keys, ", "))
}
