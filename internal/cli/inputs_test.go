package cli_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"indexgate/internal/testkit/searchsim"
)

func TestBadInputNamesItselfAndTheAcceptedForms(t *testing.T) {
	for _, c := range []struct{ name, value, says string }{
		{"mode", "start", "mode: \"start\" is not understood: use check, run, report, plan or rules"},
		{"mode", "queue", "mode: "},
		{"endpoint", "http://example.com", "endpoint: plain http is for loopback only"},
		{"indexers", " ", "indexers: name at least one"},
		{"indexers", "a/../b", "indexers: "},
		{"indexers", "dosc", "did you mean docs?"},
		{"indexers", "doks*", "did you mean docs?"},
		{"min-remaining", "10", "min-remaining: \"10\" has no unit: use a share"},
		{"estimate", "-5m", "estimate: \"-5m\" is not understood: use 2h"},
		{"daily-cap", "0", "daily-cap: zero"},
		{"timeout", "soon", "timeout: "},
		{"settle", "30", "settle: \"30\" has no unit"},
		{"restore", "true", "restore: it is for the mode plan"},
		{"extra-runs", "-1", "extra-runs: \"-1\" is not understood"},
		{"extra-runs", "two", "use a whole number"},
		{"rules", "rules.yaml", "rules: it is for the mode plan or rules"},
		{"priority", "high", "priority: \"high\" is not a priority: use urgent, normal or bulk"},
		{"on-low", "skip", "use fail, continue, wait or queue"},
		{"on-low", "queue", "on-low: queue needs function-url"},
		{"reset", "maybe", "reset: \"maybe\" is not understood: use true or false"},
		{"apply", "true", "apply: it is for the mode plan"},
		{"function-token", "some-token", "function-url: it is empty"},
		{"function-url", "https://function.example", "function-token: "},
	} {
		t.Run(c.name+"="+c.value, func(t *testing.T) {
			simulate(t, searchsim.Config{}, func(r *rig) {
				r.run(with{c.name: c.value}).want(2, "allowed=false", "reason=unknown").says("::error::", c.says).summarizes("bad input")
				r.wantRuns("docs", 0)
			})
		})
	}
}

func TestOmittedInputsArriveEmpty(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.step("", with{"min-remaining": "", "timeout": " ", "reset": "", "on-low": "", "endpoint": "", "api-key": ""}).want(0, "reason=ok")
	})
}

func TestTheCommandLineTakesTheSameInputs(t *testing.T) {
	for _, line := range []string{
		"run docs --wait-for-completion=false",
		"run --wait-for-completion false docs",
		"--mode run --indexers docs --indexers DOCS --wait-for-completion no",
		"RUN --reset=false --estimate 1h30m --indexers=d* --wait-for-completion=false",
	} {
		simulate(t, searchsim.Config{}, func(r *rig) {
			r.env["INPUT_RESET"] = "true"
			e := r.shell(strings.Fields(line)...).want(0, "outcome=started").wantRows("docs=started")
			if strings.Contains(e.stdout+e.stderr, adminKey) || len(r.sim.Resets("docs")) > 0 {
				r.Errorf("%s printed the key, or read INPUT_RESET:\n%s", line, e.stdout)
			}
		})
	}
}

func TestJSONStandsAloneOnEveryPath(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		for _, c := range []struct {
			line string
			code int
		}{{"run docs --json", 0}, {"check --json --min-remaining 100%", 3}, {"check --json --api-key wrong", 1}, {"check --nonsense --json", 2}} {
			e := r.shell(strings.Fields(c.line)...).want(c.code)
			var result map[string]json.RawMessage
			if err := json.Unmarshal([]byte(e.stdout), &result); err != nil || e.stderr == "" || strings.TrimSpace(e.stdout) != e.outputs["result"] {
				r.Errorf("%s: %v\n%s", c.line, err, e.stdout)
			}
			if file, err := os.ReadFile(e.outputs["result-file"]); string(file) != e.stdout {
				r.Errorf("%s: result-file holds %q: %v", c.line, file, err)
			}
			for name, value := range e.outputs {
				if got := strings.Trim(string(result[name]), `"`); !strings.HasPrefix(name, "result") && value != "" && got != value {
					r.Errorf("%s: %s is %s in the result, and %s as an output", c.line, name, got, value)
				}
			}
		}
	})
}

func TestHelpAndVersion(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.shell("run", "--help").want(0).says("queue pause|resume", "--min-remaining")
		r.shell("help", "run").want(0).says("--min-remaining")
		r.shell("version").want(0).says("indexgate 1.2.3")
		r.shell("--version").want(0).says("indexgate 1.2.3")
	})
}
