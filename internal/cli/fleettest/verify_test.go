package fleettest_test

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/verify"
)

// lived returns a service with something to see for each assumption.
func lived(t *testing.T, config searchsim.Config) *service {
	t.Helper()
	s := newService(t, config)
	s.steady("docs", 10*time.Minute, 0)
	s.steady("huge", 3*time.Hour, 24*time.Hour)
	s.AddKnowledgeSource(searchsim.KnowledgeSource{Name: "wiki"})
	s.Reset("docs")
	s.StartRun("docs")
	s.until(3 * time.Hour)
	return s
}

func (o outcome) finds(result verify.Result, ids ...string) {
	o.t.Helper()
	var got []string
	for _, c := range decode[struct{ Checks []verify.Check }](o).Checks {
		if c.Result == result {
			got = append(got, c.ID)
		}
	}
	if strings.Join(got, " ") != strings.Join(ids, " ") {
		o.t.Errorf("%s: %v, want %v\n%s", result, got, ids, o.stderr)
	}
}

func TestVerify(t *testing.T) { withProgram(t, onlyReads) }

func onlyReads(t *testing.T, binary program) {
	s := lived(t, searchsim.Config{})
	s.thousand()
	s.Intercept(func(r searchsim.Request) *searchsim.Fault {
		if r.HTTP.Method != http.MethodGet {
			t.Errorf("%s %s", r.HTTP.Method, r.HTTP.URL)
		}
		return nil
	})
	s.run(binary, "verify").exits(0).says("0 broken", "HELD: The window is the UTC day", "NOT OBSERVABLE: A request for a run gets 409")
	if n := s.Requests().Total(); n > 40 {
		t.Errorf("%d requests", n)
	}
	s.run(binary, "verify", "tenant-*").exits(2)
	s.run(binary, "verify", "dosc").exits(2).says("did you mean docs")
}

func TestVerifyRunsOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config searchsim.Config
		broken []string
	}{
		"as assumed":           {},
		"slow to show":         {config: searchsim.Config{ShowDelay: 3 * time.Minute, InProgressOnlyInLastResult: true}},
		"used lags":            {config: searchsim.Config{UsedLag: 90 * time.Second}},
		"used omits in flight": {searchsim.Config{UsedOmitsInFlight: true}, []string{"used-in-flight"}},
		"too slow to show":     {searchsim.Config{ShowDelay: 20 * time.Minute}, []string{"run-shows"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := lived(t, c.config)
			o := s.call("verify", "docs", "--json").exits(min(len(c.broken), 1))
			o.finds(verify.Broken, c.broken...)
			if c.broken == nil {
				o.finds(verify.NotObservable, "lockout-refuses")
			}
			if s.clock.Advance(time.Hour); len(s.RunsOf("docs")) != 2 {
				t.Errorf("runs: %+v", s.RunsOf("docs"))
			}
		})
	}
}

func TestVerifyFollowsItsRunThroughAnOutage(t *testing.T) {
	t.Parallel()
	s := lived(t, searchsim.Config{})
	began, refused := s.clock.Now(), 0
	s.Intercept(func(r searchsim.Request) *searchsim.Fault {
		if after := s.clock.Now().Sub(began); r.Kind == searchsim.KindStatus && after > 3*time.Minute && after < 6*time.Minute {
			refused++
			return &searchsim.Fault{Status: http.StatusServiceUnavailable}
		}
		return nil
	})
	s.call("verify", "docs", "--json").exits(0).finds(verify.NotObservable, "lockout-refuses")
	if refused < 10 {
		t.Errorf("the outage refused only %d requests", refused)
	}
}

func TestVerifyMindsTheBudget(t *testing.T) {
	t.Parallel()
	s := lived(t, searchsim.Config{QuotaMessage: "No more today."})
	s.Spend(20 * time.Hour)
	s.call("verify", "docs").exits(3).says("the budget cannot spare the run")
	if s.Requests()[searchsim.KindRun] > 0 {
		t.Error("it ran the indexer on a low budget")
	}
	s.Spend(4 * time.Hour)
	s.call("verify", "docs").exits(0).says("HELD: Once the quota is spent", "Azure's words: No more today.")
}

func TestVerifyCannotSeeWithoutFigures(t *testing.T) {
	t.Parallel()
	lived(t, searchsim.Config{UsedMinusOne: true, NoQuota: true}).call("verify", "docs", "--json").exits(0).finds(verify.NotObservable,
		"shared-remaining", "own-used", "time-limit", "time-limit-wording", "used-in-flight", "run-charged", "lockout-refuses")
}

// Each case makes the service differ from what is assumed in one way.
func TestVerifyFindsWhatIsBroken(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ id, path, pattern, replacement string }{
		{"runtime-fields", "stats", `indexersRuntime`, `other`},
		{"window", "stats", `("beginningTime":"[\d-]+T)00`, `${1}01`},
		{"indexer-count", "stats", `"usage":3`, `"usage":1`},
		{"shared-remaining", "status", `"remainingSeconds":\d+`, `"remainingSeconds":86400`},
		{"own-used", "status", `"usedSeconds":\d+`, `"usedSeconds":7800`},
		{"lists", "skillsets", `value`, `other`},
		{"generated-indexers", "knowledgesources", `wiki-indexer`, `gone`},
		{"etags", "indexers", `@odata.etag`, `other`},
		{"intervals", "indexers", `P1D`, `P2D`},
		{"history-order", "status", `("status":"reset","errorMessage":null,"startTime":"[\d-]+T)00`, `${1}01`},
		{"history-statuses", "status", `"success"`, `"done"`},
		{"reset-entries", "status", `("status":"reset"[^}]*"endTime":"[\d-]+T)00`, `${1}01`},
		{"time-limit", "status", `("endTime":"[\d-]+T)02:00`, `${1}02:30`},
		{"time-limit-wording", "status", `execution time quota`, `time`},
	} {
		t.Run(c.id, func(t *testing.T) {
			s := lived(t, searchsim.Config{})
			s.serve(rewriting(s.Service, func(path string, body []byte) []byte {
				if strings.HasSuffix(path, c.path) {
					return regexp.MustCompile(c.pattern).ReplaceAll(body, []byte(c.replacement))
				}
				return body
			}))
			s.call("verify", "--json").exits(1).finds(verify.Broken, c.id)
		})
	}
}

func TestVerifyFindsWhatARunShowsBroken(t *testing.T) {
	t.Parallel()
	edit := func(s *service, from, to string) {
		s.serve(rewriting(s.Service, func(_ string, body []byte) []byte { return bytes.ReplaceAll(body, []byte(from), []byte(to)) }))
	}
	for id, spoil := range map[string]func(*service){
		"clocks-agree": func(s *service) { edit(s, `"startTime":"2026-11-03T03:00`, `"startTime":"2026-11-03T02:59`) },
		"conflict": func(s *service) {
			s.Inject(searchsim.Fault{Kind: searchsim.KindRun, Skip: 1, Status: http.StatusAccepted})
		},
		"run-charged": func(s *service) { edit(s, `"usedSeconds":1200,`, `"usedSeconds":2400,`) },
		"lockout-refuses": func(s *service) {
			s.Spend(24 * time.Hour)
			edit(s, `"itemsProcessed":0`, `"itemsProcessed":5`)
		},
	} {
		t.Run(id, func(t *testing.T) {
			s := lived(t, searchsim.Config{})
			spoil(s)
			s.call("verify", "docs", "--json").exits(1).finds(verify.Broken, id)
		})
	}
}
