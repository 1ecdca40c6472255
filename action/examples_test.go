//go:build peers

package main_test

import (
	"cmp"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/function"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

const (
	adminKey      = "the-admin-key-of-the-examples"
	functionToken = "the-function-token-of-the-examples"
)

// scenario is a state of the service, and what an example should do in it.
type scenario struct {
	name  string
	used  time.Duration
	clock time.Duration // time of day at the first request; default noon
	act   []string      // further arguments
	fails bool
	says  string
	// runs is how many runs the step should ask for, and rescheduled whether it should write schedules.
	runs        int
	rescheduled bool
}

const low, spent = 23 * time.Hour, 24 * time.Hour

var scenarios = map[string][]scenario{
	"gate-a-step.yml": {
		{name: "allowed", says: "| Uploading the documents"},
		{name: "blocked", used: low, says: "| Skipped the upload until 2027-01-05T00:00:00Z"},
	},
	"run-indexers.yml": {
		{name: "allowed", runs: 3, says: "| Indexed 15 documents"},
		{name: "blocked", used: low, fails: true, says: "reason=low-budget"},
	},
	"wait-for-refill.yml": {
		{name: "allowed", used: spent, clock: 24*time.Hour - 3*time.Second, runs: 1, says: "outcome=succeeded"},
		{name: "blocked", used: spent, fails: true, says: "reason=quota-exhausted"},
	},
	"through-the-function.yml": {
		{name: "allowed", runs: 1, says: "| The outcome is succeeded"},
		{name: "blocked", used: spent, says: "| The outcome is queued"},
	},
	"apply-rules.yml": {
		{name: "applied", says: "The function now has 1 rule."},
	},
	"budget-alarm.yml": {
		{name: "allowed", says: "allowed=true"},
		{name: "blocked", used: 19 * time.Hour, fails: true, says: "reason=low-budget"},
	},
	"plan-schedules.yml": {
		{name: "shown", says: "hungry"},
		{name: "applied in a lockout", used: spent, act: []string{"--input", "apply=true"}, rescheduled: true, says: "hungry"},
	},
}

// oidcInputs are swapped for a key, since act offers no OIDC token.
var oidcInputs = regexp.MustCompile(`client-id: .*\n\s*tenant-id: .*`)

func TestExamplesUnderAct(t *testing.T) {
	project := copyOfProject(t)
	files, _ := filepath.Glob(filepath.Join(project.dir, "examples", "*.yml"))
	if len(files) != len(scenarios) {
		t.Fatalf("the examples are %v, but there are scenarios for %v", files, slices.Collect(maps.Keys(scenarios)))
	}
	for file, list := range scenarios {
		workflow := oidcInputs.ReplaceAllLiteralString(readFile(t, filepath.Join(project.dir, "examples", file)), "api-key: ${{ secrets.AZURE_SEARCH_API_KEY }}")
		workflow = strings.ReplaceAll(workflow, "mode: run\n", "mode: run\n          settle: 0\n") // the clock is real here
		for _, s := range list {
			t.Run(file+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				s.check(t, project.dir, workflow)
			})
		}
	}
}

func (s scenario) check(t *testing.T, project, workflow string) {
	sim := s.service()
	service := httptest.NewServer(sim)
	defer service.Close()
	repository := &checkout{t: t, dir: t.TempDir()}
	repository.write("indexgate-rules.yaml", "rules:\n  - indexers: tenant-*\n    weight: 2\n")
	// The test needs no network, so the workflow reads its file in place of a checkout.
	workflow = strings.NewReplacer("      - uses: actions/checkout@v7\n", "", "rules: indexgate", "rules: "+repository.dir+"/indexgate").Replace(workflow)
	repository.write(".github/workflows/example.yml", workflow)

	event := "push"
	if strings.Contains(workflow, "workflow_dispatch:") {
		event = "workflow_dispatch"
	}
	args := []string{
		event, "--platform", "ubuntu-latest=-self-hosted", "--local-repository", "OWNER/indexgate@v1=" + project,
		"--action-offline-mode", "--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
		"--container-daemon-socket", "-", "--action-cache-path", t.TempDir(), "--secret", "GITHUB_TOKEN=unused",
		"--var", "AZURE_SEARCH_ENDPOINT=" + service.URL, "--secret", "AZURE_SEARCH_API_KEY=" + adminKey,
	}
	if strings.Contains(workflow, "function-url:") {
		args = append(args, "--var", "INDEXGATE_URL="+startFunction(t, service.URL), "--secret", "INDEXGATE_TOKEN="+functionToken)
	}
	act := exec.CommandContext(t.Context(), peers.Tool(t, "act"), append(args, s.act...)...)
	act.Dir, act.Env = repository.dir, append(os.Environ(), "ACT_DISABLE_VERSION_CHECK=1")
	log, err := act.CombinedOutput()

	if failed := err != nil; failed != s.fails || !strings.Contains(string(log), s.says) {
		t.Errorf("act ended with %v; want failure to be %t, and %q in the log", err, s.fails, s.says)
	}
	if asked := sim.Requests(); asked[searchsim.KindRun] != s.runs || (asked[searchsim.KindPut] > 0) != s.rescheduled {
		t.Errorf("the service was asked %v; want %d runs, and rescheduling to be %t", asked, s.runs, s.rescheduled)
	}
	if t.Failed() {
		t.Logf("%s", log)
	}
}

// service has a clock that stands until the first request, however long the launcher builds.
func (s scenario) service() *searchsim.Service {
	start := time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC).Add(cmp.Or(s.clock, 12*time.Hour))
	var first atomic.Pointer[time.Time]
	sim := searchsim.New(searchsim.Config{APIKey: adminKey, StartDelay: searchsim.Immediately, Now: func() time.Time {
		if since := first.Load(); since != nil {
			return start.Add(time.Since(*since))
		}
		return start
	}})
	sim.Intercept(func(searchsim.Request) *searchsim.Fault {
		first.CompareAndSwap(nil, new(time.Now()))
		return nil
	})
	for _, name := range []string{"docs", "tenant-a", "tenant-b"} {
		sim.AddIndexer(searchsim.Indexer{Name: name})
		sim.SeedHistory(name, searchsim.Past{Ago: 24 * time.Hour, Duration: time.Second, Documents: 5})
		sim.AddChange(name, time.Second, 5)
	}
	// Together these two schedules ask for more than the quota, all of it overhead that rarer runs would save.
	// Neither falls due during a test.
	for _, name := range []string{"hungry-a", "hungry-b"} {
		sim.AddIndexer(searchsim.Indexer{Name: name, Schedule: searchsim.Schedule{Interval: time.Hour, Start: start.Add(30 * time.Minute)}})
		sim.SeedHistory(name, searchsim.Past{Ago: 24 * time.Hour, Duration: 50 * time.Minute})
	}
	sim.Spend(s.used)
	return sim
}

// startFunction serves the function, and returns its URL.
func startFunction(t *testing.T, endpoint string) string {
	t.Helper()
	env := map[string]string{"AZURE_SEARCH_ENDPOINT": endpoint, "AZURE_SEARCH_API_KEY": adminKey, "INDEXGATE_TOKEN": functionToken}
	settings, err := function.ReadSettings(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	f, err := function.New(settings, function.Options{Store: memstore.New()})
	if err != nil {
		t.Fatal(err)
	}
	// A tick before each request stands in for the timer.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := f.Tick(r.Context()); err != nil {
			t.Errorf("tick: %v", err)
		}
		f.Handler().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
