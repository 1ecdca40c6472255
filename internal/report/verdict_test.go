package report_test

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/report"
	"indexgate/internal/testkit/samples"
)

var midnight = time.Date(2026, time.November, 3, 0, 0, 0, 0, time.UTC)

func reading(at, used time.Duration) budget.Budget {
	return budget.New(midnight.Add(at), budget.Figures{
		Used: new(used.Seconds()), Remaining: new((24*time.Hour - used).Seconds()), Start: midnight, End: midnight.Add(budget.Window),
	})
}

func TestVerdict(t *testing.T) {
	t.Parallel()
	const h = time.Hour
	spender := []report.Standing{{Indexer: "small", Used: h}, {Indexer: "big", Used: 12 * h}}
	for want, s := range map[string]report.Situation{
		"The quota was spent at 14:52 UTC, 50% of it by big; it refills in 9 h.": {
			Budget: reading(15*h, 24*h), Lockout: budget.Lockout{From: midnight.Add(14*h + 52*time.Minute)}, Indexers: spender,
		},
		"The quota is spent; it refills in 9 h.":                                {Budget: reading(15*h, 24*h), Lockout: budget.Lockout{From: midnight, Blind: true}},
		"The quota is spent; the refill was due at 00:00 UTC and has not come.": {Budget: reading(24*h+time.Minute, 24*h)},
		"The budget is low: 2 h is left and the reserve is 3 h; 55% of today's runtime went to big; it refills in 1 h.": {
			Budget: reading(23*h, 22*h), Reserve: 3 * h, Indexers: spender,
		},
		"The budget is fine; 3 indexers failed, and 2 of them share this error:": {
			Budget:   reading(15*h, h),
			Indexers: []report.Standing{{Indexer: "a", Failure: "No index."}, {Indexer: "b", Failure: "No key."}, {Indexer: "c", Failure: "No key."}},
		},
	} {
		if got := s.Verdict().Text; got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestFailuresAreGroupedByCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		first, second string
		same          bool
	}{
		{"Index 'north' was not found.", "Index 'south' was not found.", true},
		{"Indexer north has no access.", "Indexer south has no access.", true},
		{"No reply from https://a.example/x at 2026-11-03T10:00:00Z", "No reply from https://b.example/y at 2026-11-03T11:30:00Z", true},
		{"The skill answered 401.", "The skill answered 429.", false},
		{"It can't read what isn't there.", "It can't write what isn't there.", false},
	} {
		groups := report.GroupFailures([]report.Standing{{Indexer: "north", Failure: c.first}, {Indexer: "south", Failure: c.second}, {Indexer: "well"}})
		if same := len(groups) == 1; same != c.same {
			t.Errorf("%q and %q make %d groups", c.first, c.second, len(groups))
		}
	}
}

func TestRecordedLookAlikesStayApart(t *testing.T) {
	t.Parallel()
	var failed []report.Standing
	for line := range strings.Lines(string(samples.Read(t, "azure/not-daily-quota.tsv"))) {
		failed = append(failed, report.Standing{Indexer: "x", Failure: strings.Split(line, "\t")[1]})
	}
	if groups := report.GroupFailures(failed); len(groups) != len(failed) {
		t.Errorf("%d messages make %d groups", len(failed), len(groups))
	}
}
