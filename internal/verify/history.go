package verify

import (
	"fmt"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

// overrun is how far from the time limit a run that reached it may end.
const overrun = 10 * time.Minute

const noRuns = "no indexer has run yet"

var historyAssumptions = []assumption[reading]{
	{"history-order", "A history lists the newest entry first", everyEntry(noRuns, anyEntry, outOfOrder)},
	{"history-statuses", "An entry's status is inProgress, success, transientFailure or reset", everyEntry(noRuns, anyEntry, unknownStatus)},
	{"reset-entries", "A reset is an entry of its own, of no length",
		everyEntry("no history holds a reset", func(_ reading, e run.Entry) bool { return !e.IsRun() }, longReset)},
	{"time-limit", "Under a quota, a run lasts 2 hours at most", everyEntry("no run under a quota has come near that", nearLimit, pastLimit)},
	{"time-limit-wording", `A run that reaches that limit says "execution time quota"`,
		everyEntry("no run under a quota has failed near that", func(r reading, e run.Entry) bool { return nearLimit(r, e) && !e.Succeeded() }, otherWording)},
}

func anyEntry(reading, run.Entry) bool { return true }

func nearLimit(r reading, e run.Entry) bool {
	return r.before.Budget.Limited && e.Length() >= budget.SharedRunLimit-slack
}

func outOfOrder(s status, i int) string {
	if e := s.Entries[i]; i > 0 && !s.Entries[i-1].Start.IsZero() && e.Start.After(s.Entries[i-1].Start) {
		return "the entry of " + e.Start.Format(time.RFC3339) + " comes after an older one"
	}
	return ""
}

func unknownStatus(s status, i int) string {
	if e := s.Entries[i]; !e.Running() && !e.Succeeded() && e.IsRun() && !strings.EqualFold(e.Status, run.TransientFailure) {
		return fmt.Sprintf("an entry shows %q, which indexgate takes for a failure", e.Status)
	}
	return ""
}

func longReset(s status, i int) string {
	if length := s.Entries[i].Length(); length > slack {
		return "a reset lasted " + budget.Human(length)
	}
	return ""
}

func pastLimit(s status, i int) string {
	if length := s.Entries[i].Length(); length > budget.SharedRunLimit+overrun {
		return "a run lasted " + budget.Human(length)
	}
	return ""
}

func otherWording(s status, i int) string {
	if e := s.Entries[i]; !e.HitTimeLimit() {
		return fmt.Sprintf("a run failed after %s with: %s", budget.Human(e.Length()), e.FailureMessage())
	}
	return ""
}
