package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sosodev/duration"

	"indexgate/internal/budget"
	"indexgate/internal/plan"
	"indexgate/internal/report"
	"indexgate/internal/search"
	"indexgate/internal/text"
)

// Plan puts a plan into words.
type Plan struct {
	plan.Plan
	Writes   plan.Writes
	Warnings []string
	// Apply and Unschedule are the inputs of those names.
	Apply, Unschedule bool
	// Lockout means that the service's quota is spent.
	Lockout bool
}

// Changes is how many schedules the plan changes.
func (v Plan) Changes() int { return len(v.Writes.Now) + len(v.Writes.Later) }

// Lead is the sentence to read first.
func (v Plan) Lead() string {
	before, after, available := budget.Human(v.Before), budget.Human(v.After), budget.Human(v.Available)
	changes := text.Count(v.Changes(), "schedule")
	switch {
	case len(v.Items) == 0 && v.Unschedule:
		return "There is no schedule to remove."
	case len(v.Items) == 0:
		return "No indexer has a schedule; name those that should get one."
	case v.Unschedule:
		return fmt.Sprintf("Removing %s takes scheduled runtime from %s to %s a day.", changes, before, after)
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
	}
	return fmt.Sprintf("Changing %s takes scheduled runtime from %s to %s a day, within the %s available.", changes, before, after, available)
}

func (v Plan) excess() string {
	lead := fmt.Sprintf("Even daily runs cannot fit: at their rarest the schedules need %s a day, %s more than the %s available.",
		budget.Human(v.Available+v.Over), budget.Human(v.Over), budget.Human(v.Available))
	if v.Fixed > 0 {
		lead += fmt.Sprintf(" Indexers that are left alone or not named keep their schedules, which take %s.", budget.Human(v.Fixed))
	}
	return lead
}

// qualified writes a runtime of the item's, and its basis unless it was measured.
func qualified(runtime time.Duration, it plan.Item) string {
	if runtime == 0 || it.Load.Basis == report.Measured {
		return budget.Human(runtime)
	}
	return budget.Human(runtime) + " (" + string(it.Load.Basis) + ")"
}

// Page lays out the whole plan.
func (v Plan) Page() *Page {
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
	if v.Unschedule {
		v.oldSchedules(p, planned)
	} else {
		v.schedules(p, planned)
	}
	if len(alone) > 0 {
		p.Heading("Left alone")
		p.Table(SomeRows, []string{"Indexer", "Schedule", "Runtime a day", "Why"}, len(alone), func(i int) []string {
			return []string{alone[i].Indexer, describe(alone[i].Before), qualified(alone[i].Daily(alone[i].Before), alone[i]), alone[i].LeftAlone}
		})
	}
	p.Gap()
	if !v.Unschedule {
		v.notes(p, planned)
	}
	v.nextStep(p)
	return p
}

func (v Plan) oldSchedules(p *Page, items []plan.Item) {
	if len(items) == 0 {
		return
	}
	p.Heading("The old schedules: keep these to put them back")
	p.Table(AllRows, []string{"Indexer", "interval", "startTime"}, len(items), func(i int) []string {
		old := items[i].Before
		return []string{items[i].Indexer, duration.Format(old.Interval), old.Start.Format(time.RFC3339Nano)}
	})
}

func (v Plan) schedules(p *Page, items []plan.Item) {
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
		cost, after, documents := qualified(it.Run(), it), "unchanged", strconv.FormatInt(it.Documents(v.FairShare), 10)
		if it.Changes() {
			after = describe(it.After)
		}
		if it.PerDocument == 0 {
			documents += " (assumed)"
		}
		return columns(it.Indexer, cost, describe(it.Before), budget.Human(it.Daily(it.Before)), after, budget.Human(it.Daily(it.After)), documents)
	})
}

// notes says what the figures rest on.
func (v Plan) notes(p *Page, items []plan.Item) {
	if !v.Limited {
		return
	}
	share := text.Count(budget.Seconds(v.FairShare), "second")
	if v.FairShare >= 2*time.Minute {
		share += " (" + budget.Human(v.FairShare) + ")"
	}
	p.Linef("Available is the quota less the reserve. Shared evenly, it gives each scheduled indexer %s a day, or %d documents at the %s a document assumed where none is measured.",
		share, plan.Item{}.Documents(v.FairShare), perDocument(plan.TypicalDocument.Seconds()))
	if v.Others > 0 {
		p.Linef("The totals include %s a day for the schedules of indexers that you did not name.", budget.Human(v.Others))
	}
	if v.OnDemand > 0 && v.Over == 0 {
		p.Linef("Indexers with no schedule have used %s today, which the plan does not count; raise min-remaining to leave more for them.", budget.Human(v.OnDemand))
	}
	if slices.ContainsFunc(items, func(it plan.Item) bool { return it.Load.Basis == report.Inferred || it.Load.Basis == report.Assumed }) {
		p.Linef("Where a history shows no finished run, its cost is inferred from today's runtime, or assumed; set estimate if you know better.")
	}
	if slices.ContainsFunc(items, plan.Item.MayGrow) {
		p.Linef("Rarer runs are taken to last as long as now. They last longer if documents gather between them, so plan again after a day.")
	}
	if v.Over > 0 {
		p.Linef("Cut costly skills or sources (indexgate report has advice), lower min-remaining, or unschedule and let the function run what matters most.")
	}
}

func (v Plan) nextStep(p *Page) {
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
	}
}

// describe writes a schedule, as "every 2 h from 00:40".
func describe(s *search.Schedule) string {
	if s == nil {
		return "none"
	}
	first, layout := s.Start, "15:04"
	if budget.Window%s.Interval == 0 {
		first = time.Time{}.Add(report.Phase(s.Start, s.Interval))
	}
	if first.Second() != 0 {
		layout += ":05"
	}
	return "every " + budget.Human(s.Interval) + " from " + first.Format(layout)
}
