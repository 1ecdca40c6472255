package searchsim_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/testkit/searchsim"
)

const (
	version = "api-version=2026-08-01-preview"
	docs    = "/indexers('docs')"
	day     = 24 * time.Hour
)

var midnight = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

// rig is a service with one indexer, docs, on a clock that the test sets.
type rig struct {
	*searchsim.Service
	t       testing.TB
	elapsed time.Duration // since midnight
}

func newRig(t testing.TB, cfg searchsim.Config) *rig {
	r := &rig{t: t}
	cfg.Now = func() time.Time { return midnight.Add(r.elapsed) }
	r.Service = searchsim.New(cfg)
	r.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 10 * time.Second})
	return r
}

type response struct {
	code   int
	header http.Header
	body   string
}

// try sends a request, with headers as name and value in turn.
func (r *rig) try(method, target, body string, headers ...string) (response, error) {
	if !strings.Contains(target, "?") {
		target += "?" + version
	}
	if strings.HasPrefix(target, "/") {
		target = searchsim.Endpoint + target
	}
	req, err := http.NewRequestWithContext(r.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := r.Client().Do(req)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(data)}, err
}

func (r *rig) send(method, target, body string, headers ...string) response {
	r.t.Helper()
	resp, err := r.try(method, target, body, headers...)
	if err != nil {
		r.t.Fatal(err)
	}
	return resp
}

func (r *rig) post() response { return r.send("POST", docs+"/search.run", "") }

func get[T any](r *rig, target string) (out T) {
	r.t.Helper()
	resp := r.send("GET", target, "")
	if err := json.Unmarshal([]byte(resp.body), &out); err != nil || resp.code != http.StatusOK {
		r.t.Fatalf("GET %s: %d %s: %v", target, resp.code, resp.body, err)
	}
	return out
}

type runtime struct {
	UsedSeconds      int
	RemainingSeconds *int
	EndingTime       time.Time
}

type entry struct {
	Status, ErrorMessage, Mode               string
	StartTime                                time.Time
	EndTime                                  *time.Time
	ItemsProcessed, ItemsFailed              int
	InitialTrackingState, FinalTrackingState *string
	Errors                                   []searchsim.ItemError
}

type status struct {
	Status           string
	Runtime          *runtime
	LastResult       *entry
	ExecutionHistory []entry
}

type stats struct{ IndexersRuntime *runtime }

func (r *rig) status() status   { return get[status](r, docs+"/search.status") }
func (r *rig) budget() *runtime { return get[stats](r, "/servicestats").IndexersRuntime }

// runFor starts a run of docs, lets d pass and returns what the status then shows.
func (r *rig) runFor(d time.Duration) *entry {
	r.t.Helper()
	equal(r.t, "POST", r.post().code, http.StatusAccepted)
	r.elapsed += d
	return r.status().LastResult
}

func (r *rig) endings() (all []searchsim.Ending) {
	for _, run := range r.Runs() {
		all = append(all, run.Ending)
	}
	return all
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in %q", want, text)
	}
}
