// Package plan turns a snapshot of the fleet into changes of schedule: to fit the quota, to move to the
// function, or to move back. It does no I/O and reads no clock. Its strings are plain text that
// whoever shows them must escape.
package plan

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
	"indexgate/internal/rules"
)

// Goal is what a plan does to the schedules.
type Goal int

// The goals.
const (
	Fit        Goal = iota // slow them until they fit the quota, and spread their starts
	Unschedule             // remove them
	Restore                // put back those that are saved in the rules
)

// Options vary a plan.
type Options struct {
	Goal Goal
	// Reserve is what the schedules must leave, whatever the priority of the writes.
	Reserve budget.Amount
	// Explicit means that the members were named, so that Fit gives a schedule to one that has none.
	Explicit bool
	// Estimate, if set, is the cost of every run of the named members.
	Estimate time.Duration
	// Rules has the schedules for Restore.
	Rules rules.Set
}

// Plan is the schedules before and after.
type Plan struct {
	Goal  Goal
	Items []Item // by name
	// Available is the quota less the reserve. It means nothing unless Limited.
	Available time.Duration
	Limited   bool
	// Before and After are what all the service's schedules use in a day. Others is the part of both
	// that belongs to indexers that were not named.
	Before, After, Others time.Duration
	// Fixed is the part that the plan cannot change: Others, and the indexers that it leaves alone.
	Fixed time.Duration
	// Over is by how much the longest intervals exceed what is available. If it is set, nothing changes.
	Over time.Duration
	// Tolerated means that an earlier plan stands although its costs now measure a little too high.
	Tolerated bool
	// FairShare is an even part of what is available, for each scheduled indexer.
	FairShare time.Duration
	// OnDemand is what indexers without a schedule have used in this window.
	OnDemand time.Duration
}

// New plans for the named members of a snapshot. The schedules of the others count as they are.
func New(f fleet.Snapshot, o Options) Plan {
	p := Plan{Goal: o.Goal, Limited: f.Budget.Limited, Available: max(f.Budget.Quota-o.Reserve.Of(f.Budget.Quota), 0)}
	savedFor := o.Rules.SavedSchedules()
	scheduled := 0
	for i := range f.Members {
		m := &f.Members[i]
		it := newItem(m, f, o)
		included := m.Named && (m.Schedule != nil || o.Explicit && o.Goal == Fit)
		if o.Goal == Restore {
			saved := savedFor(m.Name)
			if included = m.Named && saved != nil; included {
				it.restore(saved)
			}
		}
		switch {
		case included:
			p.Items = append(p.Items, it)
		case m.Schedule == nil:
			p.OnDemand += m.Used
		default:
			p.Others += it.Daily(m.Schedule)
		}
		if m.Scheduled() || included && it.LeftAlone == "" {
			scheduled++
		}
		p.Before += it.Daily(m.Schedule)
	}
	p.FairShare = p.Available / time.Duration(max(scheduled, 1))

	var free []*Item
	p.Fixed = p.Others
	for i := range p.Items {
		if it := &p.Items[i]; it.LeftAlone == "" {
			free = append(free, it)
		} else {
			p.Fixed += it.Daily(it.Before)
		}
	}
	switch o.Goal {
	case Fit:
		p.fit(free, f.Budget.At, f.Reading.RunLimit())
	case Unschedule:
		for _, it := range free {
			it.After = nil
		}
	}
	p.After = p.Others
	for _, it := range p.Items {
		p.After += it.Daily(it.After)
	}
	return p
}

// tolerance is by how much an earlier plan may come to exceed what is available and still stand.
// Costs measure differently each time, and every write may start a run.
const tolerance = 0.10

// fit gives the free items schedules that fit in what the fixed ones leave.
func (p *Plan) fit(free []*Item, now time.Time, runLimit time.Duration) {
	planned, spread := inspect(free)
	fits := !p.Limited || p.Before <= p.Available
	if spread && fits {
		return
	}
	if spread && planned {
		measured := p.Before
		for _, it := range free {
			if it.unmeasurable { // a guess does not overturn what was planned from measurements
				measured -= it.Daily(it.Before)
			}
		}
		if p.Tolerated = float64(measured) <= (1+tolerance)*float64(p.Available); p.Tolerated {
			return
		}
	}
	intervals := shortest(free)
	if p.Limited {
		if p.Over = stretch(free, intervals, p.Available-p.Fixed, runLimit); p.Over > 0 {
			return
		}
	}
	stagger(free, intervals, now)
}
