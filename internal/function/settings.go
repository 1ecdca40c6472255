package function

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/names"
	"indexgate/internal/notify"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/server/auth"
	"indexgate/internal/web"
)

// Settings is what every host of the function reads from its environment. Printing or logging it shows no secret.
type Settings struct {
	// Endpoint is the search service.
	Endpoint *url.URL
	// DailyCap is zero if there is none.
	DailyCap time.Duration
	// Settle is the least quiet time before an ordinary run.
	Settle time.Duration
	// APIVersion is empty for the default, and MoveFrom is as in state.Config.
	APIVersion, MoveFrom string

	keys         auth.Keys
	notifyURL    string
	notifyFormat notify.Format
	// getenv serves package entra, which reads the settings for signing in.
	getenv func(string) string
}

var apiVersionForm = regexp.MustCompile(`(?i)^\d{4}-\d\d-\d\d(-preview)?$`)

// settingNames is every INDEXGATE_ variable that any host, or the command line, reads.
var settingNames = []string{
	"INDEXGATE_TOKEN", "INDEXGATE_WEBHOOK_TOKEN", "INDEXGATE_READ_TOKEN", "INDEXGATE_DAILY_CAP", "INDEXGATE_SETTLE",
	"INDEXGATE_API_VERSION", "INDEXGATE_MOVE_FROM", "INDEXGATE_NOTIFY_URL", "INDEXGATE_NOTIFY_FORMAT", "INDEXGATE_URL",
	"INDEXGATE_LISTEN", "INDEXGATE_DATA", "INDEXGATE_TICK", "INDEXGATE_STORAGE", "INDEXGATE_EVENTS_QUEUE",
	"INDEXGATE_TABLE", "INDEXGATE_WAKE_QUEUE",
	"INDEXGATE_TOKEN_ARN", "INDEXGATE_WEBHOOK_TOKEN_ARN", "INDEXGATE_READ_TOKEN_ARN", "INDEXGATE_NOTIFY_URL_ARN",
}

// CheckEnvironment refuses a variable that is a near miss of a setting's name.
func CheckEnvironment(environ []string) error { return names.CheckSettings(environ, settingNames) }

// ReadSettings checks every setting, and names each bad one in its error. It does no I/O.
func ReadSettings(getenv func(string) string) (Settings, error) {
	s := Settings{getenv: getenv, Settle: run.DefaultSettle}
	var problems []error
	// read parses a setting that is set. missing is the complaint if it is not, or "" for an optional one.
	read := func(name, missing string, parse func(string) error) {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			if err := parse(value); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", name, err))
			}
		} else if missing != "" {
			problems = append(problems, fmt.Errorf("%s is not set: %s", name, missing))
		}
	}

	read("AZURE_SEARCH_ENDPOINT", "give the search service's URL or name", func(value string) (err error) {
		s.Endpoint, err = search.ParseEndpoint(value)
		return err
	})
	read("INDEXGATE_TOKEN", "callers need it to get in; make one with: openssl rand -hex 32", func(value string) (err error) {
		if s.keys.Full, err = auth.ParseTokens(value); err == nil && s.keys.Full.Len() == 0 {
			return errors.New("it holds no token")
		}
		return err
	})
	read("INDEXGATE_WEBHOOK_TOKEN", "", func(value string) (err error) {
		if s.keys.Webhook, err = auth.ParseTokens(value); s.keys.Full.Overlap(s.keys.Webhook) {
			return errors.New("it must differ from INDEXGATE_TOKEN, or it would open everything")
		}
		return err
	})
	read("INDEXGATE_READ_TOKEN", "", func(value string) (err error) {
		if s.keys.Read, err = auth.ParseTokens(value); s.keys.Read.Overlap(s.keys.Full) || s.keys.Read.Overlap(s.keys.Webhook) {
			return errors.New("it must differ from INDEXGATE_TOKEN and INDEXGATE_WEBHOOK_TOKEN, or it would do more than read")
		}
		return err
	})
	read("INDEXGATE_DAILY_CAP", "", func(value string) (err error) {
		if strings.EqualFold(value, "none") {
			return nil
		}
		if s.DailyCap, err = budget.ParseDuration(value); err == nil && s.DailyCap == 0 {
			return errors.New("0 would be no cap: leave it unset for that, or use POST /queue/pause to start nothing")
		}
		return err
	})
	read("INDEXGATE_SETTLE", "", func(value string) (err error) {
		s.Settle, err = budget.ParseDuration(value)
		return err
	})
	read("INDEXGATE_API_VERSION", "", func(value string) error {
		if s.APIVersion = value; !apiVersionForm.MatchString(value) {
			return fmt.Errorf("%.40q is not an api-version such as %s", value, search.DefaultAPIVersion)
		}
		return nil
	})
	read("INDEXGATE_MOVE_FROM", "", func(value string) error {
		endpoint, err := search.ParseEndpoint(value)
		if err == nil {
			s.MoveFrom = endpoint.String()
		}
		return err
	})
	read("INDEXGATE_NOTIFY_URL", "", func(value string) error {
		s.notifyURL = value
		_, err := web.ParseURL(value)
		return err
	})
	read("INDEXGATE_NOTIFY_FORMAT", "", func(value string) (err error) {
		s.notifyFormat, err = notify.ParseFormat(value)
		return err
	})
	return s, errors.Join(problems...)
}

// LogValue implements slog.LogValuer.
func (s Settings) LogValue() slog.Value {
	return slog.GroupValue(
		slog.String("endpoint", fmt.Sprint(s.Endpoint)),
		slog.Int64("dailyCapSeconds", budget.Seconds(s.DailyCap)),
		slog.Int64("settleSeconds", budget.Seconds(s.Settle)),
		slog.Int("tokens", s.keys.Full.Len()),
		slog.Int("readTokens", s.keys.Read.Len()),
		slog.Int("webhookTokens", s.keys.Webhook.Len()),
		slog.Bool("notifies", s.notifyURL != ""),
	)
}

// Format gives every verb of package fmt what a log would get.
func (s Settings) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, s.LogValue()) }
