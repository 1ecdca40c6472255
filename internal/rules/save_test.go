package rules_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"indexgate/internal/fleet"
	"indexgate/internal/rules"
)

var start = time.Date(2026, time.March, 4, 5, 6, 7, 890_000_000, time.UTC)

var saved = []rules.Saved{
	{Indexer: "sql", Schedule: fleet.Schedule{Interval: 7 * time.Minute, Start: start}, Every: 7 * time.Minute, Start: start},
	{Indexer: "007", Schedule: fleet.Schedule{Interval: time.Hour}, Every: 24 * time.Hour},
}

func TestAppendKeepsTheFileAndSavesSchedulesExactly(t *testing.T) {
	for before, kept := range map[string]string{
		"":                       "",
		"# Ours [draft]":         "# Ours [draft]\n",
		"rules: [] # none [yet]": "rules: # none [yet]\n",
		"# Ours\r\nrules:\r\n\r\n    - indexers: sql # paid\r\n      weight: 4\r\n# end": "# Ours\r\nrules:\r\n\r\n    - indexers: sql # paid\r\n      weight: 4\r\n# end\r\n",
		"- indexers: [a, b]\n":                           "- indexers: [a, b]\n",
		"rules: [{indexers: [a]},] # list [1]\n":         "rules: [{indexers: [a]},",
		`{"rules":[]}`:                                   `{"rules":[`,
		`{"$schema":"x","rules":[{"indexers":["a"]} ] }`: `{"$schema":"x","rules":[{"indexers":["a"]},`,
	} {
		after, err := rules.Append([]byte(before), saved)
		if err != nil || !strings.HasPrefix(string(after), kept) || json.Valid(after) != json.Valid([]byte(before)) {
			t.Errorf("%q gives %v:\n%s", before, err, after)
			continue
		}
		if strings.Contains(before, "\r\n") && strings.Count(string(after), "\n") != strings.Count(string(after), "\r\n") {
			t.Errorf("mixed line ends in %q", after)
		}
		set := parse(t, string(after))
		for _, s := range saved {
			if e := set.For(s.Indexer); !set.SavedSchedules()(s.Indexer).Equal(&s.Schedule) || e.Every != s.Every || !e.Start.Equal(s.Start) {
				t.Errorf("%s has %v in:\n%s", s.Indexer, e, after)
			}
		}
	}
}

func TestAppendRefusesRatherThanLoseARule(t *testing.T) {
	for _, before := range []string{"rules:\n- indexers: a\n---\n", "rules:\n- indexers: a\n$schema: x\n", `{"rules": [], "$schema": "x"}`, "rules:\n- evry: 1h"} {
		if after, err := rules.Append([]byte(before), saved); err == nil {
			t.Errorf("%q became %q", before, after)
		}
	}
}

func TestTimersStandForSchedulesOnlyIfNoneIsSaved(t *testing.T) {
	const timer = "- {indexers: a, every: 1h}\n"
	if got := parse(t, timer).SavedSchedules()("a"); !got.Equal(&fleet.Schedule{Interval: time.Hour}) {
		t.Errorf("got %v", got)
	}
	if got := parse(t, timer+"- {indexers: b, azure-schedule: 5m from 2026-01-01T00:00:00Z}").SavedSchedules()("a"); got != nil {
		t.Errorf("an indexer that had no schedule gets %v", got)
	}
}
