package search_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/run"
	"indexgate/internal/testkit/samples"
)

// These tests follow a history from the service's JSON to what package run concludes from it.

func history(t *testing.T, body string) []run.Entry {
	t.Helper()
	status, err := serving(body).Status(t.Context(), "docs")
	if err != nil {
		t.Fatal(err)
	}
	return status.Entries
}

func sampleHistory(t *testing.T, set samples.Set, name string) []run.Entry {
	t.Helper()
	return history(t, string(set.Read(t, "reports/status-"+name+".json")))
}

// served is the summary of a trigger that started the newest few runs of a history, one after another.
func served(t *testing.T, entries []run.Entry, runs int) (summary run.Summary) {
	t.Helper()
	for i, e := range slices.Backward(entries[:runs]) {
		attempt, _ := run.Attempt{}.Next(run.View{Allowed: true, Status: run.Status{At: e.Start, Entries: entries[i+1:]}})
		_, step := attempt.Replied(run.ReplyAccepted).Next(run.View{Fresh: true, Status: run.Status{At: e.End, Entries: entries[i:]}})
		if step.Action != run.Done {
			t.Fatalf("the run of %s was not judged: %+v", e.Start, step)
		}
		summary = summary.Add(step)
	}
	return summary
}

func lastRun(entries []run.Entry) run.Summary {
	return run.RecentRuns{}.Learn(entries, budget.Watch{}).Last
}

func wantOneConcern(t *testing.T, s run.Summary, phrases ...string) {
	t.Helper()
	concerns := s.Concerns()
	if len(concerns) != 1 {
		t.Fatalf("got the concerns %q, want one", concerns)
	}
	for _, phrase := range phrases {
		if !strings.Contains(concerns[0], phrase) {
			t.Errorf("no %q in %q", phrase, concerns[0])
		}
	}
}

func wantOrdinaryCosts(t *testing.T, entries []run.Entry) {
	t.Helper()
	costs := cost.Model{}.Learn(entries)
	equal(t, costs.PassDue, nil, false)
	equal(t, costs.Estimate(false, cost.Peers{}, budget.SharedRunLimit), nil, cost.Estimate{Length: 30 * time.Second})
	equal(t, costs.Estimate(true, cost.Peers{}, budget.SharedRunLimit), nil, cost.Estimate{Length: 6000 * time.Second})
}

func TestResetDocsMakesNoFullPassDue(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		entries := sampleHistory(t, set, "reset-docs")
		wantOrdinaryCosts(t, entries)
		wantOrdinaryCosts(t, entries[1:]) // before the run that follows Reset Docs
		equal(t, lastRun(entries).End, nil, entries[2].End.Unix())
	})
}

// resync is a request to read permissions again, and the run that does so.
const resync = `{"executionHistory": [
	{"status": "success", "mode": "indexingResync", "startTime": "2026-12-01T09:00:05Z", "endTime": "2026-12-01T09:20:00Z", "itemsProcessed": 800},
	{"status": "reset", "mode": "indexingResync", "statusDetail": "resync", "startTime": "2026-12-01T09:00:00Z", "endTime": "2026-12-01T09:00:00Z"}
]}`

func TestAResyncMakesNoFullPassDue(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		before := sampleHistory(t, set, "reset-docs")[2:]
		wantOrdinaryCosts(t, slices.Concat(history(t, resync), before))
		for _, marker := range []string{`"statusDetail": "resync", `, `"mode": "indexingResync", `} { // either one is enough
			wantOrdinaryCosts(t, slices.Concat(history(t, strings.ReplaceAll(resync, marker, ""))[1:], before))
		}
	})
}

func TestASuccessShowsItsWarning(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		entries := sampleHistory(t, set, "warnings-only")
		for _, s := range []run.Summary{served(t, entries, 1), lastRun(entries)} {
			equal(t, s.Cause, nil, run.Finished)
			wantOneConcern(t, s, "1 warning,", "Enrichment.SplitSkill.#1", samples.Pick(set, "The page has no text to split", "Could not generate projection"))
		}
	})
}

func TestAnEmptyRunKeepsTheFailedDocuments(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		entries := sampleHistory(t, set, "throttled-then-empty")
		for _, s := range []run.Summary{served(t, entries, 2), served(t, entries, 1), lastRun(entries)} {
			equal(t, s.Failed, nil, 11)
			wantOneConcern(t, s, "11 documents failed", "status 429", "AzureOpenAIEmbeddingSkill", "TooManyRequests")
		}
	})
}

func TestResetDocsRedoesFailedDocumentsAndAResyncDoesNot(t *testing.T) {
	resetDocs := strings.NewReplacer("indexingResync", "indexingResetDocs", "resync", "resetDocs").Replace(resync)
	samples.Each(t, func(t *testing.T, set samples.Set) {
		before := sampleHistory(t, set, "throttled-then-empty")
		equal(t, lastRun(slices.Concat(history(t, resetDocs), before)).Failed, nil, 0)
		equal(t, lastRun(slices.Concat(history(t, resync), before)).Failed, nil, 11)
	})
}
