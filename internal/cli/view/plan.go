package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/fleet"
	"indexgate/internal/plan"
	"indexgate/internal/rules"
	"indexgate/internal/text"
)

// PlanPage puts a plan into words.
type PlanPage struct {
	plan.Plan
	Writes   plan.Writes
	Warnings []string
	Apply    bool
	// RulesFile is empty unless the input "rules" names one. Rules is what it held before the plan.
	RulesFile string
	Rules     rules.Set
	// Lockout means that the service's quota is spent.
	Lockout bool
}

// Changes is how many schedules the plan changes.
func (v PlanPage) Changes() int { return len(v.Writes.Now) + len(v.Writes.Later) }

// Lead is the sentence to read first.
func (v PlanPage) Lead() string {
	before, after, available := budget.Human(v.Before), budget.Human(v.After), budget.Human(v.Available)
	changes := text.Count(v.Changes(), "schedule")
	switch {
	case v.Goal == plan.Unschedule && len(v.Items) == 0:
		return "There is no schedule to remove."
	case v.Goal == plan.Unschedule:
		return fmt.Sprintf("Removing %s takes scheduled runtime from %s to %s a day.", changes, before, after)
	case v.Goal == plan.Restore && len(v.Items) == 0:
		return "There is no schedule to put back: " + v.RulesFile + " has none for these indexers."
	case v.Goal == plan.Restore && v.Changes() == 0:
		return "Nothing to change: the saved schedules that can be put back are in place."
	case v.Goal == plan.Restore:
		return fmt.Sprintf("Putting back %s takes scheduled runtime from %s to %s a day.", changes, before, after)
	case len(v.Items) == 0:
		return "No indexer has a schedule; name those that should get one."
	case v.Over > 0:
		return v.excess()
	case !v.Limited && v.Changes() == 0:
		return "Nothing to change: this service has no daily quota. Set daily-cap to fit its schedules to one."
	case !v.Limited:
		return fmt.Sprintf("This service has no daily quota, so the plan only spreads the start times of %s. Set daily-cap to fit them to one.", changes)
	case v.Tolerated:
		return fmt.Sprintf("Nothing to change: an earlier plan set these schedules for the %s available. They now come to %s a day, which is within the error of measuring.", available, before)
	case v.Changes() == 0:
		return fmt.Sprintf("Nothing to change: the schedules use %s a day of the %s available.", before, available)
	case v.Before == v.After:
		return fmt.Sprintf("The schedules fit, at %s a day of the %s available; the plan only spreads the start times of %s.", before, available, changes)
	case slices.ContainsFunc(v.Items, plan.Item.MayGrow):
		after += " a day at best"
	default:
		after += " a day"
	}
	return fmt.Sprintf("Changing %s takes scheduled runtime from %s to %s, within the %s available.", changes, before, after, available)
}

func (v PlanPage) excess() string {
	lead := fmt.Sprintf("Even daily runs cannot fit: at their rarest the schedules need %s a day, %s more than the %s available.",
		budget.Human(v.Available+v.Over), budget.Human(v.Over), budget.Human(v.Available))
	if v.Fixed > 0 {
		lead += fmt.Sprintf(" Indexers that are left alone or not named keep their schedules, which take %s.", budget.Human(v.Fixed))
	}
	return lead
}

// qualified writes a runtime of the item's, and its basis unless it was measured.
func qualified(runtime time.Duration, it plan.Item) string {
	if runtime == 0 || it.Load.Basis == fleet.Measured {
		return budget.Human(runtime)
	}
	return budget.Human(runtime) + " (" + string(it.Load.Basis) + ")"
}

// Page lays out the whole plan.
func (v PlanPage) Page() *Page {
	p := &Page{}
	p.Title("plan", v.Lead())
	p.noteWarnings(v.Warnings)
	if len(v.Items) == 0 {
		return p
	}
	var planned, alone []plan.Item
	for _, it := range v.Items {
		if it.LeftAlone == "" {
			planned = append(planned, it)
		} else {
			alone = append(alone, it)
		}
	}
	switch v.Goal {
	case plan.Fit:
		v.schedules(p, planned)
	case plan.Unschedule:
		v.removals(p, planned)
	case plan.Restore:
		v.restorations(p, planned)
	}
	if len(alone) > 0 {
		p.Heading("Left alone")
		p.Table(SomeRows, []string{"Indexer", "Schedule", "Runtime a day", "Why"}, len(alone), func(i int) []string {
			return []string{alone[i].Indexer, describe(alone[i].Before), qualified(alone[i].Daily(alone[i].Before), alone[i]), alone[i].LeftAlone}
		})
	}
	p.Gap()
	if v.Goal == plan.Fit {
		v.notes(p, planned)
	}
	v.nextStep(p)
	return p
}

func (v PlanPage) schedules(p *Page, items []plan.Item) {
	if len(items) == 0 {
		return
	}
	slices.SortStableFunc(items, func(a, b plan.Item) int { return cmp.Compare(b.Daily(b.Before), a.Daily(a.Before)) })
	limits := SomeRows
	if v.Apply && v.Changes() > 0 { // nothing else keeps the old schedules
		limits = AllRows
	}
	columns := func(cells ...string) []string {
		if v.Changes() == 0 {
			cells = slices.Delete(cells, 4, 6)
		}
		if !v.Limited {
			cells = cells[:len(cells)-1]
		}
		return cells
	}
	before := "Before"
	if v.Changes() == 0 {
		before = "Schedule"
	}
	header := columns("Indexer", "A run", before, "Runtime a day", "After", "Runtime a day", "Fair share, documents a day")
	p.Heading("Schedules (times are UTC)")
	p.Table(limits, header, len(items), func(i int) []string {
		it := items[i]
		length, after, documents := qualified(it.Run(), it), "unchanged", strconv.FormatInt(it.Documents(v.FairShare), 10)
		if it.Changes() {
			after = describe(it.After)
		}
		if it.PerDocument == 0 {
			documents += " (assumed)"
		}
		return columns(it.Indexer, length, describe(it.Before), budget.Human(it.Daily(it.Before)), after, budget.Human(it.Daily(it.After)), documents)
	})
}

// notes says what the figures rest on.
func (v PlanPage) notes(p *Page, items []plan.Item) {
	if !v.Limited {
		return
	}
	share := text.Count(budget.Seconds(v.FairShare), "second")
	if v.FairShare >= 2*time.Minute {
		share += " (" + budget.Human(v.FairShare) + ")"
	}
	p.Linef("Available is the quota less the reserve. Shared evenly, it gives each scheduled indexer %s a day, or %d documents at the %s a document assumed where none is measured.",
		share, plan.Item{}.Documents(v.FairShare), perDocument(cost.TypicalDocument.Seconds()))
	if v.Others > 0 {
		p.Linef("The totals include %s a day for the schedules of indexers that you did not name.", budget.Human(v.Others))
	}
	if v.OnDemand > 0 && v.Over == 0 {
		p.Linef("Indexers with no schedule have used %s today, which the plan does not count; raise min-remaining to leave more for them.", budget.Human(v.OnDemand))
	}
	if slices.ContainsFunc(items, func(it plan.Item) bool { return it.Load.Guessed() }) {
		p.Linef("Where a history shows no finished run, its cost is inferred from today's runtime, or assumed; set estimate if you know better.")
	}
	if slices.ContainsFunc(items, plan.Item.MayGrow) {
		p.Linef("Where a cost was not measured, rarer runs are taken to last as long as now. They last longer if documents gather between them, so plan again after a day.")
	}
	var work time.Duration
	for _, it := range items {
		work += it.Load.Work
	}
	if work >= time.Minute {
		p.Linef("Work on new and changed documents takes %s a day at any interval. Rarer runs save only their overhead.", budget.Human(work))
	}
	if v.Over > 0 {
		p.Linef("Cut costly skills or sources (indexgate report has advice), lower min-remaining, or unschedule and let the function run what matters most.")
	}
}

func (v PlanPage) nextStep(p *Page) {
	if v.Changes() == 0 {
		return
	}
	if v.Lockout {
		p.Linef("A write may start a run, but while the quota is spent the service refuses it at no cost.")
	} else {
		p.Linef("A write may start a run: up to %s, or about %s of runtime.", text.Count(v.Changes(), "run"), budget.Human(v.Writes.MayStart))
	}
	if later := len(v.Writes.Later); later > 0 {
		p.Linef("The budget can spare that for %d of them now; the other %d must wait for another apply.", len(v.Writes.Now), later)
	}
	if !v.Apply {
		p.Linef("Nothing was written. Set apply (--apply) to make these changes.")
		if v.Goal == plan.Unschedule && v.RulesFile != "" {
			p.Linef("The schedules are then saved in %s before the first is removed.", v.RulesFile)
		}
	}
}

// describe writes a schedule, as "every 2 h from 00:40".
func describe(s *fleet.Schedule) string {
	if s == nil {
		return "none"
	}
	first, layout := s.Start, "15:04"
	if budget.Window%s.Interval == 0 {
		first = time.Time{}.Add(s.Phase())
	}
	if first.Second() != 0 {
		layout += ":05"
	}
	return "every " + budget.Human(s.Interval) + " from " + first.Format(layout)
}
