package plan

import (
	"fmt"
	"slices"
	"time"

	"indexgate/internal/fleet"
	"indexgate/internal/rules"
	"indexgate/internal/text"
)

// Backstop is the timer of an indexer that events trigger. It catches the changes that raise no event.
const Backstop = 24 * time.Hour

// NoEvents reports whether no event will ever trigger the item, so that only a timer can keep it current.
// An unknown source counts as one that sends none.
func (it Item) NoEvents() bool { return !it.Source.HoldsBlobs() }

// Timer is the interval at which the function will run the item once its schedule is saved in the rules.
// The rules' own timer stands, unless it would leave an indexer without events staler than its schedule did.
func (it Item) Timer(set rules.Set) (every time.Duration, fromRules bool) {
	e := set.For(it.Indexer)
	switch hasTimer := e.EveryBy != (rules.Source{}); {
	case it.Before.Equal(e.AzureSchedule), hasTimer && !it.NoEvents():
		return e.Every, true
	case hasTimer && e.AzureSchedule == nil && e.Every <= it.Before.Interval:
		return e.Every, true
	case it.NoEvents():
		return it.Before.Interval, false
	}
	return Backstop, false
}

// ToSave returns the rules to add for the schedules that the plan removes. Those that the rules already
// hold, as after an interrupted run, are left out.
func (p Plan) ToSave(set rules.Set) []rules.Saved {
	var saved []rules.Saved
	for _, it := range p.Items {
		if !it.Changes() || it.Before.Equal(set.For(it.Indexer).AzureSchedule) {
			continue
		}
		rule := rules.Saved{Indexer: it.Indexer, Schedule: *it.Before}
		if every, fromRules := it.Timer(set); !fromRules {
			if rule.Every = every; it.NoEvents() {
				rule.Start = it.Before.Start
			}
		}
		saved = append(saved, rule)
	}
	return saved
}

// Stranded returns the indexers that nothing will run once the plan has removed their schedules: they
// get no events, and no timer. The rules are nil if the schedules are not being saved.
func (p Plan) Stranded(set *rules.Set) []string {
	var stranded []string
	for _, it := range p.Items {
		if !it.Changes() || !it.NoEvents() {
			continue
		}
		if set != nil {
			if every, _ := it.Timer(*set); every > 0 {
				continue
			}
		}
		stranded = append(stranded, it.Indexer)
	}
	return stranded
}

// restore gives the item a saved schedule, if Azure would take it.
func (it *Item) restore(saved *fleet.Schedule) {
	switch {
	case saved.Equal(it.Before):
		it.LeftAlone = ""
	case it.LeftAlone != "":
	case saved.Interval < fleet.MinInterval || saved.Interval > fleet.MaxInterval:
		it.LeftAlone = "Azure takes only intervals from 5 minutes to 24 hours"
	default:
		it.After = saved
	}
}

// MissingFrom warns of the saved schedules whose indexers the service no longer has. It is empty if there are none.
func MissingFrom(f fleet.Snapshot, set rules.Set) []string {
	indexers := make([]string, len(f.Members))
	for i := range f.Members {
		indexers[i] = f.Members[i].Name
	}
	missing := slices.DeleteFunc(set.Unmatched(indexers), func(name string) bool { return set.For(name).AzureSchedule == nil })
	if len(missing) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The rules have saved schedules for %s that the service does not have: %s.", text.Count(len(missing), "indexer"), text.Some(missing))}
}
