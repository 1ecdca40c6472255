package run_test

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
	"indexgate/internal/testkit/samples"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

const timeLimitMessage = "Indexing was stopped because indexer execution time quota of 120 minutes has been reached."

func watching(remaining float64, at time.Time) budget.Watch {
	before := budget.New(noon.Add(-time.Hour), budget.Figures{Used: new(0.0), Remaining: new(86400.0)})
	return budget.Watch{}.Observe(before, budget.OwnRuns{}).
		Observe(budget.New(at, budget.Figures{Used: new(86400 - remaining), Remaining: &remaining}), budget.OwnRuns{})
}

func TestTheBudgetIsTheEvidenceOfAQuotaFailure(t *testing.T) {
	const daily = "The daily cumulative runtime quota is exhausted."
	spent, plenty, nextDay := watching(0, noon), watching(5000, noon), watching(86400, noon.Add(13*time.Hour))
	for name, c := range map[string]struct {
		status, message string
		documents       int64
		watch           budget.Watch
		want            run.Cause
	}{
		"refused, in unknown words":           {run.TransientFailure, "No.", 0, spent, run.QuotaRefused},
		"stopped, and shown as a success":     {run.Success, "", 40, spent, run.QuotaStopped},
		"the time limit is ruled out first":   {run.TransientFailure, timeLimitMessage, 40, spent, run.HitTimeLimit},
		"a refusal in the time limit's words": {run.TransientFailure, timeLimitMessage, 0, spent, run.QuotaRefused},
		"a stop in the time limit's words":    {run.TransientFailure, timeLimitMessage, 7, spent, run.QuotaStopped},
		"wording, in an open window":          {run.TransientFailure, daily, 0, plenty, run.Failed},
		"wording, in a closed window":         {run.TransientFailure, daily, 0, nextDay, run.QuotaRefused},
		"another failure, closed window":      {run.TransientFailure, "Storage quota has been exceeded", 0, nextDay, run.Failed},
		"an unknown status":                   {"skipped", "", 0, plenty, run.Failed},
		"a success":                           {"Success", "", 0, plenty, run.Finished},
	} {
		e := run.Entry{Status: c.status, Message: c.message, Processed: c.documents, Start: noon.Add(-time.Minute), End: noon.Add(-59 * time.Second)}
		if c.want == run.HitTimeLimit {
			e.Start = e.End.Add(-budget.SharedRunLimit)
		}
		if got := run.Judge(e, c.watch); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestNoLookAlikeIsBlamedOnTheQuota(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		lines := strings.Split(strings.TrimSpace(string(set.Read(t, "azure/not-daily-quota.tsv"))), "\n")[1:]
		for _, line := range lines {
			fields := strings.Split(line, "\t")
			e, want := run.Entry{Status: run.TransientFailure, Message: fields[1], Start: noon, End: noon}, run.Failed
			if fields[0] == "per-run time limit" {
				e.End, want = noon.Add(budget.SharedRunLimit), run.HitTimeLimit
			}
			if got := run.Judge(e, watching(86400, noon.Add(13*time.Hour))); got != want {
				t.Errorf("%s: %s, want %s", fields[0], got, want)
			}
		}
	})
}
