package fleet

import (
	"cmp"
	"sort"
	"time"

	"indexgate/internal/budget"
)

// closeEnough is the widest range of times that is reported as one moment.
const closeEnough = 10 * time.Minute

// Spent is when the quota was spent, as far as the histories show. Azure does not say.
type Spent struct {
	// Lockout begins at the earliest that it can have been. It is blind if it may have been much later.
	Lockout budget.Lockout
	// By is the latest that it can have been, or zero if nothing shows that.
	By time.Time
}

// WhenSpent adds up the day's runs until they reach the quota. It gives the zero value if the quota is not spent.
//
// Some runtime may be in no history, because an indexer was deleted or newer entries pushed it out.
// Counting it first gives the earliest time, and leaving it out gives the latest. The service's own
// answers narrow that: the quota lasted until the last run that it let start, and was gone when it refused one.
func WhenSpent(b budget.Budget, members []Member) Spent {
	if !b.Exhausted {
		return Spent{}
	}
	var runs, refusals []Span
	var total, lastStart time.Duration
	for i := range members {
		m := &members[i]
		var shown time.Duration
		for _, s := range m.Spans {
			if shown += s.To - s.From; s.FailedAtOnce {
				refusals = append(refusals, s)
			} else {
				lastStart = max(lastStart, s.From)
			}
		}
		runs, total = append(runs, m.Spans...), total+shown
	}
	b = b.WithUsed(max(total, usedBy(members)))
	earliest := max(timeToUse(runs, b.Quota-max(b.Used-total, 0)), lastStart)

	spent := Spent{Lockout: budget.Lockout{From: b.Start.Add(earliest).Truncate(time.Second)}}
	var latest time.Duration
	if total >= b.Quota {
		latest = max(timeToUse(runs, b.Quota), earliest)
	}
	for _, s := range refusals {
		if s.To >= earliest {
			latest = min(cmp.Or(latest, s.To), s.To)
		}
	}
	if latest > 0 {
		spent.By = b.Start.Add(latest)
	}
	spent.Lockout.StartUnknown = earliest == 0 || cmp.Or(spent.By, b.At).Sub(spent.Lockout.From) > closeEnough
	return spent
}

func usedBy(members []Member) (used time.Duration) {
	for i := range members {
		used += members[i].Used
	}
	return used
}

// timeToUse returns the first second of the window by which the runs had used the given runtime.
func timeToUse(runs []Span, runtime time.Duration) time.Duration {
	return time.Second * time.Duration(sort.Search(int(2*budget.Window/time.Second), func(second int) bool {
		var used time.Duration
		for _, s := range runs {
			used += max(min(s.To, time.Duration(second)*time.Second)-s.From, 0)
		}
		return used >= runtime
	}))
}
