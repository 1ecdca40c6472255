package verify

import (
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
	"indexgate/internal/run"
	"indexgate/internal/text"
)

// slack allows for figures that are rounded, or read a moment apart.
const slack = time.Minute

var serviceAssumptions = slices.Concat([]assumption[reading]{
	{"runtime-fields", "The service statistics hold the budget", runtimeFields},
	{"window", "The window is the UTC day", window},
	{"indexer-count", "indexersCount is the number of indexers", indexerCount},
	{"shared-remaining", "remainingSeconds in an indexer's status is the whole service's", sharedRemaining},
	{"own-used", "usedSeconds in an indexer's status is its own", ownUsed},
	{"lists", "Skillsets, data sources and knowledge sources can be listed", lists},
	{"generated-indexers", "A knowledge source names the indexer that it generated", generatedIndexers},
	{"etags", "An indexer's definition carries an ETag", etags},
	{"intervals", "A schedule's interval is from 5 minutes to 24 hours", intervals},
}, historyAssumptions)

func runtimeFields(r reading) finding {
	switch b := r.before.Budget; {
	case r.noRuntime != nil:
		return broken("%v", r.noRuntime)
	case !b.Limited:
		return held("remainingSeconds is null or absent and no quota is stated, which indexgate reads as no quota")
	default:
		return held("%s of %s is left", budget.Human(b.Remaining), budget.Human(b.Quota))
	}
}

func window(r reading) finding {
	b := r.before.Budget
	if r.noRuntime != nil {
		return notObservable("the service gives no window")
	}
	verdict := held
	// A refill may come a little late.
	if !b.Start.Equal(b.Start.Truncate(budget.Window)) || b.End.Sub(b.Start) != budget.Window || b.At.Before(b.Start) || b.At.After(b.End.Add(time.Hour)) {
		verdict = broken
	}
	return verdict("%s to %s", b.Start.Format(time.RFC3339), b.End.Format(time.RFC3339))
}

func indexerCount(r reading) finding {
	switch listed := len(r.indexers); {
	case r.noRuntime != nil || r.before.Indexers < 0:
		return notObservable("no count could be read")
	case listed != r.before.Indexers && listed != r.after.Indexers:
		return broken("the statistics count %d, and the list has %d", r.after.Indexers, listed)
	default:
		return held("both say %d", listed)
	}
}

// figures returns the statuses whose runtime can be set against the service's.
func (r reading) figures() []status {
	return slices.DeleteFunc(slices.Clone(r.statuses), func(s status) bool {
		return s.Runtime == nil || !s.Runtime.End.Equal(r.before.Budget.End) || !s.Runtime.End.Equal(r.after.Budget.End)
	})
}

func sharedRemaining(r reading) finding {
	most, least := r.before.Budget, r.after.Budget
	conclusive := 0
	for _, s := range r.figures() {
		if !least.Limited || !s.Runtime.Limited {
			continue
		}
		if left := s.Runtime.Remaining; left > most.Remaining+slack || left < least.Remaining-slack {
			return broken("%s shows %s left, and the service %s", s.indexer, budget.Human(left), budget.Human(least.Remaining))
		}
		if s.Runtime.Used < most.Quota-most.Remaining-slack {
			conclusive++
		}
	}
	if conclusive == 0 {
		return notObservable("it takes a quota, and runtime used today by another indexer")
	}
	return held("seen on %s", text.Count(conclusive, "indexer"))
}

func ownUsed(r reading) finding {
	var sum time.Duration
	figures, whole := r.figures(), r.after.Budget
	for _, s := range figures {
		sum += s.Runtime.Used
	}
	if len(figures) < 2 || whole.UsedUnknown || sum <= 2*slack {
		return notObservable("it takes two indexers that show their figure, and some runtime used today")
	}
	verdict := held
	if sum > whole.Used+slack {
		verdict = broken
	}
	return verdict("%s add up to %s, and the service shows %s", text.Count(len(figures), "indexer"), budget.Human(sum), budget.Human(whole.Used))
}

func lists(r reading) finding {
	if r.listErr != nil {
		return broken("%v", r.listErr)
	}
	return held("all three were read")
}

func generatedIndexers(r reading) finding {
	found := 0
	for _, source := range r.knowledge {
		if source.Indexer == "" {
			continue
		}
		if found++; !slices.ContainsFunc(r.indexers, func(x fleet.Indexer) bool { return x.Name == source.Indexer }) {
			return broken("%s should have generated %s, which does not exist", source.Name, source.Indexer)
		}
	}
	if found == 0 {
		return notObservable("no indexed knowledge source was found")
	}
	return held("seen on %s", text.Count(found, "knowledge source"))
}

func etags(r reading) finding {
	if i := slices.IndexFunc(r.indexers, func(x fleet.Indexer) bool { return x.ETag == "" }); i >= 0 {
		return broken("%s has none in the list", r.indexers[i].Name)
	}
	if len(r.indexers) == 0 {
		return notObservable("there are no indexers")
	}
	return held("seen on %s", text.Count(len(r.indexers), "indexer"))
}

func intervals(r reading) finding {
	found := 0
	for _, x := range r.indexers {
		if x.Schedule == nil {
			continue
		}
		if found++; x.Schedule.Interval < fleet.MinInterval || x.Schedule.Interval > fleet.MaxInterval {
			return broken("%s runs every %s", x.Name, budget.Human(x.Schedule.Interval))
		}
	}
	if found == 0 {
		return notObservable("no indexer has a schedule")
	}
	return held("seen on %s", text.Count(found, "schedule"))
}

// everyEntry judges an assumption on the history entries to which it applies. A fault is what is wrong
// with one, or empty.
func everyEntry(lacking string, applies func(reading, run.Entry) bool, fault func(s status, i int) string) func(reading) finding {
	return func(r reading) finding {
		found := 0
		for _, s := range r.statuses {
			for i, e := range s.Entries {
				if !applies(r, e) {
					continue
				}
				if found++; fault(s, i) != "" {
					return broken("%s: %s", s.indexer, fault(s, i))
				}
			}
		}
		if found == 0 {
			return notObservable("%s", lacking)
		}
		return held("seen on %s", text.Count(found, "history item"))
	}
}
