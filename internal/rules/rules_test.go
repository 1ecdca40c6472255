package rules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/rules"
)

func parse(t testing.TB, text string) rules.Set {
	t.Helper()
	set, err := rules.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%.500s", err, text)
	}
	return set
}

func toJSON(t testing.TB, value json.Marshaler) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const layered = `rules:
  - indexers: "*"
    every: 1d
    settle: 2m
  - indexers: sql-*, cosmos-*
    every: 15m
    start: 2027-01-31T03:00:00+0100
    priority: bulk
  - indexers: tenant-042
    daily-cap: 1h30m
    paused: true
    weight: 0.5
  - indexers: [sql-archive, "tenant-04[2]"]
    every: none
    start: none
    settle: default
  - indexers: SQL-Live
    priority: normal
    settle: 0
    azure-schedule: 5m from 0001-01-01T00:00:00Z
`

func TestALaterRuleOverridesAnEarlierOneFieldByField(t *testing.T) {
	set := parse(t, layered)
	for indexer, want := range map[string]string{
		"docs":        `{"every":"24h","settle":"2m"}`,
		"Cosmos-1":    `{"every":"15m","start":"2027-01-31T02:00:00Z","priority":"bulk","settle":"2m"}`,
		"sql-archive": `{"priority":"bulk"}`,
		"sql-live":    `{"every":"15m","start":"2027-01-31T02:00:00Z","settle":"0s"}`,
		"tenant-042":  `{"weight":0.5,"daily-cap":"1h30m","paused":true}`,
		"tenant-0421": `{"every":"24h","settle":"2m"}`,
	} {
		got := toJSON(t, set.For(indexer))
		var again rules.Effective
		if err := json.Unmarshal([]byte(got), &again); got != want || err != nil || toJSON(t, again) != want {
			t.Errorf("%s has %s, which reads back as %v, %v; want %s", indexer, got, again, err, want)
		}
	}
	capped := set.For("tenant-042")
	if capped.DailyCap != 90*time.Minute || capped.DailyCapBy.String() != "rule 3 (tenant-042)" || capped.PausedBy.Rule != 3 {
		t.Errorf("tenant-042 has %v from %v and %v", capped, capped.DailyCapBy, capped.PausedBy)
	}
	if by := set.For("docs").SettleBy.String(); by != "rule 1 (*)" {
		t.Errorf("settle is set by %s", by)
	}
}

func TestNoRulesGiveTheDefaults(t *testing.T) {
	for _, set := range []rules.Set{{}, parse(t, "rules: []")} {
		if diff := cmp.Diff(rules.Effective{Weight: 1}, set.For("docs")); diff != "" || set.HasTimers() || toJSON(t, set) != `{"rules":[]}` {
			t.Errorf("%s: %s", toJSON(t, set), diff)
		}
	}
	if parse(t, "rules: [{indexers: a, every: none}]").HasTimers() || !parse(t, layered).HasTimers() {
		t.Error("only an interval is a timer")
	}
}

func TestUnmatched(t *testing.T) {
	got := parse(t, layered).Unmatched([]string{"sql-live", "TENANT-042"})
	if want := []string{"cosmos-*", "sql-archive"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiff(t *testing.T) {
	before := parse(t, `[{indexers: "a, b", every: 1h, weight: 2}, {indexers: c, paused: true}, {indexers: d, weight: 3}]`)
	after := parse(t, `[{indexers: d, weight: 3}, {indexers: [B, a], every: 2h, daily-cap: 1h}, {indexers: e f g h i, priority: bulk}]`)
	want := []string{
		"Changed rule 2 for B, a: every was 1h and is now 2h; weight was 2 and is no longer set; daily-cap is now 1h.",
		"Added rule 3 for e, f, g and 2 more (priority: bulk).",
		"Removed the rule for c (paused: true).",
		"Changed the order of the rules. A later rule overrides an earlier one.",
	}
	if diff := cmp.Diff(want, rules.Diff(before, after)); diff != "" {
		t.Error(diff)
	}
	if same := rules.Diff(after, after); len(same) > 0 {
		t.Errorf("the same rules differ: %q", same)
	}
}

func BenchmarkForAWholeFleet(b *testing.B) {
	var file strings.Builder
	var indexers []string
	for i := range 3000 {
		indexers = append(indexers, fmt.Sprintf("tenant-%04d-docs", i))
		fmt.Fprintf(&file, "- {indexers: tenant-%04d-docs, every: 15m}\n- {indexers: tenant-%04[1]d-*, weight: 2}\n", i)
	}
	set := parse(b, file.String())
	for b.Loop() {
		for _, indexer := range indexers {
			set.For(indexer)
		}
	}
}
