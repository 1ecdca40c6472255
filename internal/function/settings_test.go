package function_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"indexgate/internal/function"
	"indexgate/internal/testkit/searchsim"
)

// Every secret here holds the word "secret", and nothing else does.
const (
	token     = "secret-token-for-everything"
	notifyURL = "https://hooks.example/services/secret-path"
)

type env map[string]string

func (e env) settings() (function.Settings, error) {
	all := env{
		"AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": "secret-key",
		"INDEXGATE_TOKEN": token, "INDEXGATE_WEBHOOK_TOKEN": "secret-token-for-webhooks", "INDEXGATE_NOTIFY_URL": notifyURL,
	}
	maps.Copy(all, e)
	return function.ReadSettings(func(name string) string { return all[name] })
}

func TestEachBadSettingIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"AZURE_SEARCH_ENDPOINT", "", "is not set"},
		{"AZURE_SEARCH_ENDPOINT", "http://search.example", "plain http"},
		{"INDEXGATE_TOKEN", " ", "is not set"},
		{"INDEXGATE_TOKEN", " , ,", "holds no token"},
		{"INDEXGATE_TOKEN", "Bearer secret", "holds a space"},
		{"INDEXGATE_WEBHOOK_TOKEN", "other, " + token, "must differ"},
		{"INDEXGATE_READ_TOKEN", token, "must differ"},
		{"INDEXGATE_READ_TOKEN", "secret-token-for-webhooks", "must differ"},
		{"INDEXGATE_NOTIFY_FORMAT", "discord", "slack or teams"},
		{"INDEXGATE_DAILY_CAP", "3600", "has no unit"},
		{"INDEXGATE_DAILY_CAP", "0", "no cap"},
		{"INDEXGATE_NOTIFY_URL", "http://hooks.example/secret", "plain http"},
		{"INDEXGATE_NOTIFY_URL", "https://hooks.example/%secret", "not a valid URL"},
	} {
		_, err := env{c[0]: c[1]}.settings()
		if got := fmt.Sprint(err); !strings.HasPrefix(got, c[0]) || !strings.Contains(got, c[2]) || strings.Contains(got, "secret") {
			t.Errorf("%s=%q gave: %s", c[0], c[1], got)
		}
	}
}

func TestAllBadSettingsAreNamedAtOnce(t *testing.T) {
	_, err := function.ReadSettings(func(string) string { return "" })
	if got := fmt.Sprint(err); !strings.Contains(got, "AZURE_SEARCH_ENDPOINT") || !strings.Contains(got, "INDEXGATE_TOKEN") {
		t.Errorf("got: %s", got)
	}
}

func TestSettingsAsPeopleTypeThemAreReadAndShowNoSecret(t *testing.T) {
	s, err := env{"AZURE_SEARCH_ENDPOINT": " Acme\n", "INDEXGATE_DAILY_CAP": "pt2h", "INDEXGATE_TOKEN": "secret-1 ,\r\nsecret-2,"}.settings()
	if err != nil || s.Endpoint.Host != "acme.search.windows.net" || s.DailyCap != 2*time.Hour {
		t.Fatalf("got %v, %v", s, err)
	}
	var shown bytes.Buffer
	fmt.Fprintf(&shown, "%v %+v %#v %s", s, &s, s, s)
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("starting", "settings", s)
	if got := shown.String(); strings.Contains(got, "secret") || !strings.Contains(got, `"tokens":2`) {
		t.Errorf("shown as: %s", got)
	}
}
