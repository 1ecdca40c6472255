package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/searchsim"
)

const (
	readToken = "read-token-0123456789abcdef0123456789abcd"
	goodRules = "rules:\n  - indexers: docs\n    weight: 4\n  - indexers: sql-*\n    every: 15m\n"
	badRules  = "rules:\n  - indexers: docs\n    wieght: 4\n"
)

func (r *rig) file(content string) string {
	path := filepath.Join(r.TempDir(), "my rules.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.Fatal(err)
	}
	return path
}

func TestRulesCheckNeedsNoFunction(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.env = map[string]string{}
		good := r.file(goodRules)
		r.shell("rules", "check", good).want(0).says("has 2 rules")
		r.shell("rules", "check", r.file("\ufeffRules:\r\n  - Indexers: a, b\r\n    Every: 1H\r\n")).want(0).says("has 1 rule")
		r.shell("rules", "check", r.file(badRules)).want(2).says("my rules.yaml", "line 3", "wieght", "weight")
		r.shell("rules", "check", good+".missing").want(2).says("no such file")
		r.shell("rules", "check").want(2).says("give the path")
		r.shell("rules", "check", good, good).want(2).says("give one file")
		r.shell("rules", good).want(2).says("use show, check or apply")
		r.shell("rules", "apply", good).want(2).says("INDEXGATE_URL")
		if requests := r.sim.Requests(); requests.Total() > 0 {
			r.Errorf("requests: %v", requests)
		}
	})
}

func TestRulesAreAppliedAndShown(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.shell("rules", "apply", h.file(goodRules)).want(0).says("now has 2 rules", "weight: 4", "warning: No indexer matches sql-*")
		h.step("rules", with{"rules": h.file(badRules)}).want(2).says("::error::rules: ", "line 3")
		h.step("rules", nil).want(2).says("give the path")

		shown := h.shell("rules", "show").want(0).says("every: 15m").stdout
		h.step("rules", with{"rules": h.file(shown)}).want(0).says("Nothing changed").summarizes("indexgate rules", `sql-\*`)
		h.step("rules", with{"rules": h.file("rules: []")}).want(0).says("now has 0 rules")
		h.shell("rules", "--json").want(0, `result={"rules":[]}`)
	})
}

func TestAStepThatARuleHoldsSaysWhich(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.shell("rules", "apply", h.file("rules:\n  - indexers: docs\n    paused: true\n")).want(0)
		h.run(with{"on-low": "queue"}).want(0, "outcome=queued").says("rule 1 (docs)")
		h.shell("status", "docs").want(0).says("not up to date", "rule 1 (docs)", "Rules: paused: true")
	})
}

func TestStatusSaysWhetherAnUploadIsSearchable(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.shell("status", "docs").want(0).says("Last run: Dec 31")
		h.run(with{"on-low": "queue", "wait-for-completion": "false"}).want(0)
		h.shell("status", "DOCS").want(0).says("docs is not up to date", "Expected to be up to date at Jan 1 10:1")

		h.sim.Script("docs", searchsim.Outcome{Errors: []searchsim.ItemError{{Key: "a.pdf", Message: "Could not parse\n::error::"}}})
		time.Sleep(time.Hour)
		h.shell("status", "docs").want(0).says("docs is up to date", "written before Jan 1 10:00:3", "100 documents in 10 min", "1 document failed").omits("\n::error")
		var reply api.Indexer
		if e := h.shell("status", "docs", "--json"); json.Unmarshal([]byte(e.stdout), &reply) != nil || !reply.UpToDate {
			h.Errorf("got %s", e.stdout)
		}
		h.shell("queue").want(0).says("\ndocs ", "Could not parse")

		h.shell("status", "dosc").want(2).says("did you mean docs")
		h.shell("status", "d*").want(2).says("one name")
		h.shell("status").want(2).says("one name")
	})
}

func TestTheReadTokenOpensOnlyTheCommandsThatRead(t *testing.T) {
	host(t, searchsim.Config{}, map[string]string{"INDEXGATE_READ_TOKEN": readToken}, func(h *hosted) {
		h.env = map[string]string{"INDEXGATE_URL": functionURL, "INDEXGATE_READ_TOKEN": readToken}
		time.Sleep(2 * time.Minute)
		for _, command := range [][]string{{"status", "docs"}, {"queue"}, {"rules", "show"}} {
			h.shell(command...).want(0).omits(readToken)
		}
		for _, command := range [][]string{{"queue", "pause"}, {"rules", "apply", h.file(goodRules)}, {"run", "docs"}} {
			h.shell(command...).want(2).says("INDEXGATE_TOKEN")
			h.shell(append(command, "--function-token", readToken)...).want(1)
		}
	})
}
