package cli_test

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/cli"
	"indexgate/internal/testkit/searchsim"
)

const adminKey = "admin-key-0123456789"

// with is a step's inputs, by name.
type with map[string]string

// rig runs the Action against a simulated service that has the indexer "docs", whose runs take ten
// minutes. Time is synctest's, and begins at 10:00 UTC.
type rig struct {
	*testing.T
	sim       *searchsim.Service
	env       map[string]string
	transport http.RoundTripper
	// cancelAfter, if set, is when the next step is cancelled.
	cancelAfter time.Duration
}

func simulate(t *testing.T, config searchsim.Config, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(10 * time.Hour)
		if config.Bearer == nil {
			config.APIKey = adminKey
		}
		sim := searchsim.New(config)
		r := &rig{T: t, sim: sim, transport: sim, env: map[string]string{
			"GITHUB_ACTIONS": "true", "AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": config.APIKey,
		}}
		r.add("docs", 10*time.Minute)
		test(r)
	})
}

// unknowns holds a reading of each thing that Azure leaves undocumented, against the default one.
var unknowns = map[string]searchsim.Config{
	"default":                     {},
	"used omits runs in flight":   {UsedOmitsInFlight: true},
	"used lags":                   {UsedLag: 2 * time.Minute},
	"used is -1":                  {UsedMinusOne: true},
	"remaining goes below zero":   {NegativeRemaining: true},
	"the refill is late":          {RefillDelay: 7 * time.Minute},
	"the window turns first":      {RefillDelay: 7 * time.Minute, WindowTurnsBeforeRefill: true},
	"a cut run shows success":     {CutShowsSuccess: true},
	"the quota's text is vague":   {QuotaMessage: "The operation was cancelled."},
	"runs begin with the POST":    {StartDelay: searchsim.Immediately},
	"runs show late":              {ShowDelay: 3 * time.Minute},
	"a second POST merges":        {ShowDelay: time.Minute, SecondPost: searchsim.SecondPostMerged},
	"a second POST runs again":    {ShowDelay: time.Minute, SecondPost: searchsim.SecondPostRunsAgain},
	"only lastResult shows a run": {InProgressOnlyInLastResult: true},
}

func underEachUnknown(t *testing.T, test func(*rig)) {
	t.Helper()
	for name, config := range unknowns {
		t.Run(name, func(t *testing.T) { simulate(t, config, test) })
	}
}

// add makes an indexer whose history shows runs of the given length, with that much work waiting.
func (r *rig) add(name string, usual time.Duration) {
	r.sim.AddIndexer(searchsim.Indexer{Name: name})
	r.sim.SeedHistory(name, searchsim.Past{Ago: 20 * time.Hour, Duration: usual, Documents: 100})
	r.sim.AddChange(name, usual, 100)
}

// spendDownTo spends the budget down to the given runtime.
func (r *rig) spendDownTo(remaining time.Duration) { r.sim.Spend(r.sim.Remaining() - remaining) }

// failFor answers the requests of the fault's kind, or all if it has none, with that fault for a while.
func (r *rig) failFor(d time.Duration, fault searchsim.Fault) {
	until := time.Now().Add(d)
	r.sim.Intercept(func(request searchsim.Request) *searchsim.Fault {
		if time.Now().Before(until) && (fault.Kind == "" || request.Kind == fault.Kind) {
			return &fault
		}
		return nil
	})
}

func (r *rig) untilRefill() time.Duration {
	return time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour))
}

func (r *rig) wantRuns(name string, want int) {
	r.Helper()
	if runs := r.sim.RunsOf(name); len(runs) != want {
		r.Errorf("%s ran %d times, want %d: %+v", name, len(runs), want, runs)
	}
}

func (r *rig) wantCaughtUp(name string) {
	r.Helper()
	if n := r.sim.Pending(name); n > 0 {
		r.Errorf("%s has %d changes that are not searchable", name, n)
	}
}

// ended is all that a step left behind.
type ended struct {
	*testing.T
	code           int
	stdout, stderr string
	summary        string
	outputs        map[string]string
	took           time.Duration
	rows           []struct {
		Name, Outcome, Why, Trigger string
		Errors                      []struct{ Key, Message string }
	}
}

func (r *rig) check(inputs with) ended { return r.step("check", inputs) }

func (r *rig) run(inputs with) ended {
	all := with{"indexers": "docs"}
	maps.Copy(all, inputs)
	return r.step("run", all)
}

func (r *rig) step(mode string, inputs with) ended {
	env := maps.Clone(r.env)
	env["INPUT_MODE"] = mode
	for name, value := range inputs {
		env["INPUT_"+strings.ToUpper(name)] = value
	}
	return r.invoke(env)
}

func (r *rig) shell(args ...string) ended { return r.invoke(maps.Clone(r.env), args...) }

func (r *rig) invoke(env map[string]string, args ...string) ended {
	dir := r.TempDir()
	env["GITHUB_OUTPUT"], env["GITHUB_STEP_SUMMARY"] = filepath.Join(dir, "output"), filepath.Join(dir, "summary")
	env["RUNNER_TEMP"] = dir
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if r.cancelAfter > 0 {
		defer time.AfterFunc(r.cancelAfter, cancel).Stop()
	}
	var stdout, stderr strings.Builder
	began := time.Now()
	code := cli.Main(ctx, cli.System{
		Version: "1.2.3", Args: args, Getenv: func(name string) string { return env[name] },
		Stdout: &stdout, Stderr: &stderr, Transport: r.transport,
	})
	return collect(ended{T: r.T, code: code, stdout: stdout.String(), stderr: stderr.String(), took: time.Since(began)}, dir)
}

// collect reads the files that a step wrote, as the runner does.
func collect(e ended, dir string) ended {
	summary, _ := os.ReadFile(filepath.Join(dir, "summary"))
	file, _ := os.ReadFile(filepath.Join(dir, "output"))
	e.summary, e.outputs = string(summary), map[string]string{}
	for rest := string(file); rest != ""; {
		var head string
		head, rest, _ = strings.Cut(rest, "\n")
		name, delimiter, _ := strings.Cut(head, "<<")
		e.outputs[name], rest, _ = strings.Cut(rest, "\n"+delimiter+"\n")
	}
	var result struct{ Indexers json.RawMessage }
	if json.Unmarshal([]byte(e.outputs["result"]), &result) == nil {
		_ = json.Unmarshal(result.Indexers, &e.rows)
	}
	return e
}

// want checks the exit code, and outputs given as name=value.
func (e ended) want(code int, outputs ...string) ended {
	e.Helper()
	ok := e.code == code
	for _, pair := range outputs {
		name, value, _ := strings.Cut(pair, "=")
		got, written := e.outputs[name]
		ok = ok && written && got == value
	}
	if !ok {
		e.Errorf("want exit %d and %v; got exit %d and %s\n%s%s", code, outputs, e.code, e.outputs["result"], e.stdout, e.stderr)
	}
	return e
}

func (e ended) says(phrases ...string) ended {
	e.Helper()
	contains(e.T, e.stdout+e.stderr, phrases...)
	return e
}

func (e ended) omits(phrase string) ended {
	e.Helper()
	if strings.Contains(e.stdout+e.stderr, phrase) {
		e.Errorf("%q is in:\n%s%s", phrase, e.stdout, e.stderr)
	}
	return e
}

func (e ended) summarizes(phrases ...string) ended {
	e.Helper()
	contains(e.T, e.summary, phrases...)
	return e
}

// within checks how much simulated time the step took.
func (e ended) within(most time.Duration) ended {
	e.Helper()
	if e.took > most {
		e.Errorf("the step took %s, want at most %s\n%s", e.took, most, e.stdout)
	}
	return e
}

// wantRows checks each indexer's outcome, given as name=outcome.
func (e ended) wantRows(want string) ended {
	e.Helper()
	var got []string
	for _, row := range e.rows {
		got = append(got, row.Name+"="+row.Outcome)
	}
	if strings.Join(got, " ") != want {
		e.Errorf("the indexers are %v, want %s\n%s", got, want, e.stdout)
	}
	return e
}

func contains(t *testing.T, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, got)
		}
	}
}
