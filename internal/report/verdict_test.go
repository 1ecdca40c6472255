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
	spender := []report.IndexerSummary{{Indexer: "small", Used: h}, {Indexer: "big", Used: 12 * h}}
	for want, s := range map[string]report.Situation{
		"The quota was spent at 14:52 UTC, 50% of it by big; it refills in 9 h.": {
			Budget: reading(15*h, 24*h), Lockout: budget.Lockout{From: midnight.Add(14*h + 52*time.Minute)}, Indexers: spender,
		},
		"The quota is spent; it refills in 9 h.":                                {Budget: reading(15*h, 24*h), Lockout: budget.Lockout{From: midnight, StartUnknown: true}},
		"The quota is spent; the refill was due at 00:00 UTC and has not come.": {Budget: reading(24*h+time.Minute, 24*h)},
		"The budget is low: 2 h is left and the reserve is 3 h; 55% of today's runtime went to big; it refills in 1 h.": {
			Budget: reading(23*h, 22*h), Reserve: 3 * h, Indexers: spender,
		},
		"The budget is fine; 3 indexers failed, and 2 of them share this error:": {
			Budget:   reading(15*h, h),
			Indexers: []report.IndexerSummary{{Indexer: "a", Failure: "No index."}, {Indexer: "b", Failure: "No key."}, {Indexer: "c", Failure: "No key."}},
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
		{"No access to 'north-datasource'. Request '0b5f6c1e-2d34-4a77-9c10-5e8f7a6b3d21'", "No access to 'south-datasource'. Request '91c2d3e4-5f60-4718-a293-b4c5d6e7f801'", true},
		{"The skill answered 401.", "The skill answered 429.", false},
		{"Web Api response status: 'Unauthorized'", "Web Api response status: 'TooManyRequests'", false},
		{"The skill isn't well: 'Could not parse page 1 of it'", "The skill isn't well: 'Could not parse page 2 of it'", false},
		{`Could not map the field "line1".`, `Could not map the field "line2".`, false},
		{"No reply from “https://a.example/embed”", "No reply from “https://a.example/translate”", false},
		{"It can't read what isn't there.", "It can't write what isn't there.", false},
	} {
		groups := report.GroupFailures([]report.IndexerSummary{{Indexer: "north", Failure: c.first}, {Indexer: "south", Failure: c.second}, {Indexer: "well"}})
		if same := len(groups) == 1; same != c.same {
			t.Errorf("%q and %q make %d groups", c.first, c.second, len(groups))
		}
		if last := groups[len(groups)-1]; groups[0].MessageOf(0) != c.first || last.MessageOf(len(last.Indexers)-1) != c.second {
			t.Errorf("a whole message is lost in %+v", groups)
		}
	}
}

func TestAGroupsMessageIsTrueOfEachIndexer(t *testing.T) {
	t.Parallel()
	groups := report.GroupFailures([]report.IndexerSummary{
		{Indexer: "tenant-041", Failure: "Source 'sql-041' timed out after 30 s."},
		{Indexer: "tenant-042", Failure: "Source 'sql-042' timed out after 30 s."},
	})
	if len(groups) != 1 || groups[0].Message != "Source … timed out after 30 s." {
		t.Errorf("%+v", groups)
	}
}

func TestLookAlikesStayApart(t *testing.T) {
	t.Parallel()
	samples.Each(t, func(t *testing.T, set samples.Set) {
		var failed []report.IndexerSummary
		for line := range strings.Lines(string(set.Read(t, "azure/not-daily-quota.tsv"))) {
			failed = append(failed, report.IndexerSummary{Indexer: "x", Failure: strings.Split(strings.TrimSpace(line), "\t")[1]})
		}
		if groups := report.GroupFailures(failed); len(groups) != len(failed) {
			t.Errorf("%d messages make %d groups", len(failed), len(groups))
		}
	})
}
