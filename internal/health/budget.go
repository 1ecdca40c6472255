package health

import (
	"fmt"

	"indexgate/internal/budget"
	"indexgate/internal/report"
	"indexgate/internal/text"
)

// BudgetIsCurrent reports whether the last reading is about today. It is not after an outage across the
// refill. A reading that was itself taken after the refill was due shows that the refill is late.
func (f Facts) BudgetIsCurrent() bool {
	b := f.Budget
	return !b.At.IsZero() && (f.Now.Before(b.End) || !b.At.Before(b.End))
}

func (f Facts) limited() bool { return f.BudgetIsCurrent() && f.Budget.Limited }

// Spent describes a quota or a daily cap that has run out. Its State is empty if neither has.
func (f Facts) Spent() Finding {
	if !f.limited() || f.Budget.Remaining > 0 {
		return Finding{}
	}
	headline := f.situation().Verdict().Text
	if f.Held.Indexers > 0 {
		headline += " " + f.describeHeld()
	}
	return Finding{State: BudgetSpent, Severity: Critical, Headline: headline}
}

// situation lets the function word its budget as the report command does, with times counted from now.
func (f Facts) situation() report.Situation {
	s := report.Situation{Budget: f.Budget, Lockout: f.Lockout, Indexers: f.Spenders}
	s.Budget.At = f.Now
	return s
}

func (f Facts) backlog() Finding {
	if f.Held.Indexers == 0 || f.Spent().State != "" {
		return Finding{}
	}
	return Finding{State: Backlog, Severity: Warning, Headline: f.describeHeld(), indexers: f.Held.Indexers}
}

func (f Facts) describeHeld() string {
	return fmt.Sprintf("%s waiting for the budget, with about %s of runs.%s",
		subject(f.Held.Indexers, "is", "are"), budget.Human(f.Held.Runtime), f.describeClearing())
}

// describeClearing is empty while nothing can start, since nobody can then say when the line will move.
func (f Facts) describeClearing() string {
	at := f.Forecast.ClearsAt
	if !at.After(f.Now) || !f.CanWork() || f.Paused {
		return ""
	}
	return fmt.Sprintf(" The backlog should clear at about %s, in %s.", f.Clock(at), f.Until(at))
}

// shortage warns of a budget that will make new runs wait.
func (f Facts) shortage() Finding {
	b := f.Budget
	switch at := f.Forecast.RunsOutAt; {
	case !f.limited() || b.Remaining == 0:
	case b.Remaining-f.Committed <= f.Forecast.Reserve:
		return Finding{State: BudgetLow, Severity: Warning, Headline: fmt.Sprintf(
			"The budget is low: %s is left, %s is committed to runs in flight and the reserve is %s. New runs may wait for the refill at %s.",
			budget.Human(b.Remaining), budget.Human(f.Committed), budget.Human(f.Forecast.Reserve), report.Clock(b.End))}
	case at.IsZero():
	case !at.After(f.Now) && f.Held.Indexers == 0 && f.Waiting > 0: // The budget has not held them yet, as while they settle.
		return Finding{State: Backlog, Severity: Warning, indexers: f.Waiting, Headline: fmt.Sprintf(
			"%s waiting, and the budget cannot cover that: about %s of runs is expected before the refill, and %s is left.%s",
			subject(f.Waiting, "is", "are"), budget.Human(f.Forecast.Expected), budget.Human(b.Remaining), f.describeClearing())}
	case at.After(f.Now):
		return Finding{State: BudgetRunningOut, Severity: Warning, Headline: fmt.Sprintf(
			"At this pace the budget runs out at %s, %s before the refill%s. About %s of runs is expected and %s is left, so some will wait.",
			report.Clock(at), budget.Human(b.End.Sub(at)), f.situation().TopSpender("; %s of today's runtime went to %s"),
			budget.Human(f.Forecast.Expected), budget.Human(b.Remaining))}
	}
	return Finding{}
}

func (f Facts) starting() Finding {
	if !f.LastTickAt.IsZero() || !f.CanWork() {
		return Finding{}
	}
	return Finding{State: Starting, Severity: Warning, Headline: "No tick has run yet. Until one does, a trigger that has to wait will not start."}
}

func (f Facts) fine() Finding {
	headline := "This service has no daily quota, and nothing needs attention."
	switch b := f.Budget; {
	case !f.BudgetIsCurrent():
		headline = "Today's budget has not been read yet."
	case b.Limited && f.Committed > 0:
		headline = fmt.Sprintf("The budget is fine: %s of %s is left, and runs in flight will take about %s of that.",
			budget.Human(b.Remaining), budget.Human(b.Quota), budget.Human(f.Committed))
	case b.Limited:
		headline = fmt.Sprintf("The budget is fine: %s of %s is left.", budget.Human(b.Remaining), budget.Human(b.Quota))
	}
	return Finding{State: OK, Severity: Normal, Headline: headline}
}

// subject begins a sentence about some indexers, as in "1 indexer is" or "3 indexers are".
func subject(indexers int, singular, plural string) string {
	if indexers == 1 {
		plural = singular
	}
	return text.Count(indexers, "indexer") + " " + plural
}
