//go:build peers

package soak

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"indexgate/internal/testkit/peers"
)

// mutant is one deliberate fault in the product's code, and the words with which it must be caught.
type mutant struct {
	name, file, old, broken, caught string
}

var mutants = []mutant{
	{"a write that failed is taken for done", "store/collection.go", "if writeErr == nil {", "if !errors.Is(writeErr, ErrConflict) {", neverLost},
	{"a run that began too early counts", "run/next.go", "(!a.Mark.predates(e, tolerance) || clocksDisagree)", "(tolerance < 1 || clocksDisagree)", beganAfter},
	{"a stopped run that shows success is believed", "run/cause.go", "w.Lockout.Covers(e.Ended()) ||", "!e.Succeeded() && w.Lockout.Covers(e.Ended()) ||", beganAfter},
	{"a figure above zero is believed", "run/doubt.go", "evidence == budget.HadBudget ||", "true ||", beganAfter},
	{"the time limit ends the attempt", "run/progress.go", "maxRuns = 50", "maxRuns = 1", runsAgain},
	{"midnight is taken for the refill", "budget/budget.go", "remaining := FromSeconds(*f.Remaining)",
		"remaining := FromSeconds(*f.Remaining); if at.Hour() == 0 { remaining = max(remaining, 6*time.Hour) }", confirmedFirst},
	{"a reset is resent whatever the history shows", "run/next.go", "e.IsFullReset() && !a.missedByMark(e)", "false", oneFullPass},
	{"a repeated delivery is a new request", "trigger/set.go", "known.find(r.Key)", `known.find("")`, oneFullPass},
	{"Azure's text is passed on with the key in it", "web/text.go", "len(secret) >= shortestSecret", "false", noSecret},
	{"a gateway's 404 is a deletion", "search/error.go", "&& failure.own", "", runsAgain},
	{"a gateway's 200 is a reset", "search/indexer.go", "if err == nil && (r.Status", "if false && (r.Status", beganAfter},
	{"a cancellation drops the others' terms", "trigger/terms.go", "s.live(t.Lane, max(t.From-1, s.data.Lanes[t.Lane].Ended), t.To) == 0", "true", ownTerms},
	{"a rule's pause is ignored", "rules/effective.go", "= *s.Paused, source", "= false, source", heldBack},
	{"a timer that has fired stays due", "state/timer.go", "!now.Before(t.Due) || misdated", "true || misdated", onTime},
	{"a timer never fires", "state/timer.go", "!now.Before(t.Due) || misdated", "false && misdated", "has not fired"},
	{"a run in sight is not waited for", "run/next.go", "a.Lag = a.measureLag(v.Status, e)", "if e.Running() { return a.send(v, Starting, SendRun) }", boundedCost},
}

func TestEachBrokenPromiseIsCaught(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) { m.mustFail(t, "./internal/testkit/soak", "-run=^TestSeeds$", "-until="+m.caught) })
	}
	// The simulation has no sockets, so the seventh promise is held by the tests of the one place that checks it.
	plainHTTP := mutant{"plain http goes anywhere", "web/url.go", "!isLoopback(u.Hostname())", "false", "--- FAIL"}
	t.Run(plainHTTP.name, func(t *testing.T) { plainHTTP.mustFail(t, "./internal/web", "-run=PlainHTTP") })
}

// mustFail runs tests with the mutant laid over the source, which stays untouched.
func (m mutant) mustFail(t *testing.T, args ...string) {
	t.Helper()
	path := filepath.Join(peers.Root(), "internal", m.file)
	source, err := os.ReadFile(path)
	if n := strings.Count(string(source), m.old); err != nil || n != 1 {
		t.Fatalf("%s holds %q %d times, want once (%v)", m.file, m.old, n, err)
	}
	broken, overlay := filepath.Join(t.TempDir(), "broken.go"), filepath.Join(t.TempDir(), "overlay.json")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: broken}})
	err = errors.Join(err, os.WriteFile(overlay, replacements, 0o600),
		os.WriteFile(broken, []byte(strings.Replace(string(source), m.old, m.broken, 1)), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"test", "-vet=off", "-overlay=" + overlay}, args...)...)
	cmd.Dir = peers.Root()
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), m.caught) {
		t.Errorf("the tests did not fail with %q:\n%.3000s", m.caught, output)
	}
}
