package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/web"
)

// The calls that succeed are tested in package server, against the real handler.

const token = "a-secret-token"

func clientOf(t *testing.T, handler http.HandlerFunc) *api.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := api.NewClient(" "+server.URL+"/prefix/ ", token+"\n", web.Config{Clock: clocktest.NewVirtual(time.Now())})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestSubmitRepeatsUnderOneKey(t *testing.T) {
	for _, key := range []string{"run-7", ""} {
		var keys []string
		client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/prefix/triggers" || r.Header.Get("Authorization") != "Bearer "+token {
				t.Errorf("got %s with %v", r.URL, r.Header)
			}
			if keys = append(keys, r.Header.Get(api.KeyHeader)); len(keys) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			_, _ = io.WriteString(w, `{"triggers": [{"id": "x"}]}`)
		})
		triggers, err := client.Submit(t.Context(), api.TriggerRequest{Indexers: []string{"docs"}}, key)
		if err != nil || len(triggers) != 1 {
			t.Fatalf("got %v, %v", triggers, err)
		}
		if len(keys) != 2 || keys[0] == "" || keys[0] != keys[1] || key != "" && keys[0] != key {
			t.Errorf("for the key %q it sent %q", key, keys)
		}
	}
}

func TestOnlyTheFunctionsRefusalsAreProblems(t *testing.T) {
	for _, c := range []struct {
		status            int
		contentType, body string
		wantStatus        int
		wantText          string
	}{
		{404, api.ProblemType + "; charset=utf-8", `{"detail": "no indexer\n::error::` + token + `"}`, 404, "read the queue: no indexer ::error::[redacted]"},
		{404, "text/html", "<h1>Not found</h1>", 0, "HTTP 404 Not Found, and not from an indexgate function"},
		{200, "application/json", `{"message": "OK"}`, 0, "not what an indexgate function sends"},
		{200, "text/html", "<h1>Welcome</h1>", 0, "not what an indexgate function sends"},
	} {
		_, err := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}).Queue(t.Context())
		if err == nil || api.StatusOf(err) != c.wantStatus || !strings.Contains(err.Error(), c.wantText) {
			t.Errorf("%q gave status %d and %v", c.body, api.StatusOf(err), err)
		}
	}
}

func TestBadAddressesAndTokensAreRefusedWithoutRepeatingThem(t *testing.T) {
	for _, c := range [][3]string{
		{"http://function.example", token, "plain http"},
		{"https://function.example/?token=" + token, token, "query"},
		{token, token, "not a web address"},
		{"https://function.example", " ", "token is empty"},
		{"https://function.example", token + ",other", "one token"},
	} {
		_, err := api.NewClient(c[0], c[1], web.Config{})
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), token) {
			t.Errorf("%q gave %v", c, err)
		}
	}
}
