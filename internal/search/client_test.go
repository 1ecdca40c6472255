package search_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/search"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/web"
)

const (
	origin = "https://service.search.example"
	secret = "s3cr3t-admin-key"
)

var start = time.Date(2024, 6, 6, 12, 0, 0, 0, time.UTC)

// service answers a client in memory, and notes each request as "METHOD /path?query".
type service struct {
	handle   http.HandlerFunc
	clock    *clocktest.Virtual
	requests []string
}

func (s *service) RoundTrip(req *http.Request) (*http.Response, error) {
	s.requests = append(s.requests, req.Method+" "+strings.TrimPrefix(req.URL.String(), origin))
	recorder := httptest.NewRecorder()
	s.handle(recorder, req)
	return recorder.Result(), nil
}

func connect(handle http.HandlerFunc, options ...func(*search.Config)) (*search.Client, *service) {
	s := &service{handle: handle, clock: clocktest.NewVirtual(start)}
	endpoint, _ := url.Parse(origin)
	config := search.Config{Endpoint: endpoint, Credential: search.Key(secret), Clock: s.clock, Transport: s}
	for _, option := range options {
		option(&config)
	}
	return search.New(config), s
}

func signedBy(credential search.Credential) func(*search.Config) {
	return func(c *search.Config) { c.Credential = credential }
}

func speaking(version string) func(*search.Config) {
	return func(c *search.Config) { c.APIVersion = version }
}

// answer replies with a fixed body, and with headers given as names and values in turn.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// serving returns a client of a service that always has the same body to give.
func serving(body string) *search.Client {
	client, _ := connect(answer(http.StatusOK, body))
	return client
}

func equal[T any](t *testing.T, got T, err error, want T) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %q does not say %q", err, part)
		}
	}
}

type token struct{ err error }

func (t token) Authorize(_ context.Context, req *http.Request) error {
	req.Header.Set("Authorization", "Bearer "+secret)
	return t.err
}

func TestParseEndpoint(t *testing.T) {
	const public = "https://my-svc.search.windows.net"
	for text, want := range map[string]string{
		"my-svc": public, "\tMy-Svc\r\n": public, "my-svc.search.windows.net/": public, "HTTPS://MY-SVC.search.windows.net/": public,
		"a1.search.azure.us": "https://a1.search.azure.us", "http://127.0.0.1:81/": "http://127.0.0.1:81",
		"localhost": "https://localhost", "https://gateway.example/Search/": "https://gateway.example/Search",
	} {
		if got, err := search.ParseEndpoint(text); err != nil || got.String() != want {
			t.Errorf("ParseEndpoint(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "two words", "SECRET_=", "http://a1.search.windows.net", "ftp://a.example", "https://u:SECRET@a.example",
		"https://a.example/?api-key=SECRET", "https://a.example:SECRET", strings.Repeat("a", 61),
	} {
		_, err := search.ParseEndpoint(text)
		if says(t, err, "https://NAME.search.windows.net"); strings.Contains(fmt.Sprint(err), "SECRET") {
			t.Errorf("ParseEndpoint(%q) repeats its input: %v", text, err)
		}
	}
}

func TestAKeyNeverPrintsItself(t *testing.T) {
	config := search.Config{Credential: search.Key(secret)}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s %q %+v", config, config, config, search.Key(secret), search.Key(secret), search.New(config))
	if err := json.NewEncoder(&out).Encode(config.Credential); err != nil {
		t.Fatal(err)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("settings", "key", config.Credential)
	if strings.Contains(out.String(), secret) {
		t.Error(out.String())
	}
}

func TestPostsAreSignedEscapedAndSentOnce(t *testing.T) {
	client, service := connect(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("api-key"), nil, secret)
		w.WriteHeader(http.StatusInternalServerError)
	}, signedBy(search.Key(secret+"\n")))
	equal(t, search.StatusOf(client.Run(t.Context(), "docs")), nil, 500)
	equal(t, search.StatusOf(client.Reset(t.Context(), "a')/b?c #")), nil, 500)
	equal(t, service.requests, nil, []string{
		"POST /indexers('docs')/search.run?api-version=2026-08-01-preview",
		"POST /indexers('a%27%27%29%2Fb%3Fc%20%23')/search.reset?api-version=2026-08-01-preview",
	})
}

func TestErrorMessages(t *testing.T) {
	key := search.Key(secret)
	echo := `{"error":{"message":"Bad key ` + secret + `.\n::error::forged"}}`
	for _, tc := range []struct {
		name       string
		credential search.Credential
		handle     http.HandlerFunc
		want       string
	}{
		{"an empty body", key, answer(503, ""), `run indexer "docs": HTTP 503 Service Unavailable`},
		{"a web page", key, answer(502, "<html>oops</html>", "Content-Type", "text/html"), `run indexer "docs": HTTP 502 Bad Gateway`},
		{"plain text", key, answer(400, "no\n", "Content-Type", "text/plain"), "HTTP 400 Bad Request: no"},
		{"an echoed key", key, answer(400, echo, "request-id", "r-1"), "Bad key [redacted]. ::error::forged (request id r-1)"},
		{"an echoed token", token{}, answer(400, echo), "Bad key [redacted]. ::error::forged"},
		{"a redirect", key, answer(307, "", "Location", "https://other.example"), "check the endpoint"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			client, service := connect(tc.handle, signedBy(tc.credential))
			if err := client.Run(t.Context(), "docs"); err == nil || !strings.HasSuffix(err.Error(), tc.want) || len(service.requests) != 1 {
				t.Errorf("got %q after %q; want it to end in %q", err, service.requests, tc.want)
			}
		})
	}
}

func TestRefusalsNameTheLikelyCause(t *testing.T) {
	for _, tc := range []struct {
		credential search.Credential
		status     int
		want       []string
	}{
		{search.Key(secret), 401, []string{"admin key"}},
		{search.Key(secret), 403, []string{"query key", "network rule"}},
		{token{}, 401, []string{"tenant", "keys only"}},
		{token{}, 403, []string{"Search Service Contributor", "keys only", "network rule"}},
	} {
		client, _ := connect(answer(tc.status, ""), signedBy(tc.credential))
		_, err := client.Stats(t.Context())
		says(t, err, tc.want...)
	}
}

func TestASignInFailureSendsNothing(t *testing.T) {
	for _, credential := range []search.Credential{token{errors.New("expired")}, search.Key("two\nlines")} {
		client, service := connect(answer(200, ""), signedBy(credential))
		_, err := client.Stats(t.Context())
		if !errors.Is(err, search.ErrSignIn) || search.StatusOf(err) != 0 || len(service.requests) != 0 {
			t.Errorf("got %v after %q", err, service.requests)
		}
	}
}

func TestALongRetryAfterIsAnErrorThatSaysSo(t *testing.T) {
	client, _ := connect(answer(429, `{"error":{"message":"Slow down."}}`, "Retry-After", "7200", "request-id", "r-2"))
	_, err := client.Status(t.Context(), "docs")
	says(t, err, "HTTP 429", "Slow down", "2h0m0s", "past the deadline", "r-2")
	failure, _ := errors.AsType[*search.Error](err)
	if !errors.Is(err, web.ErrWaitTooLong) || failure.RetryAfter != 2*time.Hour || failure.Message != "Slow down." || failure.RequestID != "r-2" {
		t.Errorf("got %#v", failure)
	}
}

func TestAForeignReplyIsNeverTakenForAnEmptyService(t *testing.T) {
	for _, body := range []string{"", "<html>Sign in</html>", "{}", "null", "[]"} {
		client := serving(body)
		_, statusErr := client.Status(t.Context(), "docs")
		_, indexerErr := client.Indexer(t.Context(), "docs")
		_, listErr := client.IndexerNames(t.Context())
		for _, err := range []error{statusErr, indexerErr, listErr} {
			says(t, err, "not what a search service sends")
		}
	}
}

func TestTheServicesClock(t *testing.T) {
	date := start.Add(-3 * time.Hour)
	client, service := connect(answer(200, `{"indexersRuntime":{}}`, "Date", date.Format(http.TimeFormat)))
	equal(t, client.Now(), nil, start)
	stats, err := client.Stats(t.Context())
	equal(t, stats.Budget.At, err, date)

	service.clock.Advance(time.Minute)
	service.handle = answer(200, `{"status":"running"}`)
	status, err := client.Status(t.Context(), "docs")
	equal(t, status.At, err, date.Add(time.Minute))
	equal(t, client.Now(), nil, date.Add(time.Minute))
}
