package view

import (
	"fmt"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/text"
)

// Duration converts a figure in seconds. A missing figure is zero.
func Duration(n *int64) time.Duration {
	if n == nil {
		return 0
	}
	return budget.FromSeconds(float64(*n))
}

// Human writes a figure in seconds for a reader.
func Human(n *int64) string { return budget.Human(Duration(n)) }

// Figures gives the figures that a decision rests on, as a clause.
func Figures(d api.Decision) string {
	if d.RemainingSeconds == nil {
		return "this service has no daily quota"
	}
	facts := []string{fmt.Sprintf("%s of %s is left", Human(d.RemainingSeconds), Human(d.QuotaSeconds))}
	if Duration(d.CommittedSeconds) > 0 {
		facts = append(facts, "runs in flight will use about "+Human(d.CommittedSeconds))
	}
	if d.EstimatedSeconds != nil {
		facts = append(facts, "this needs about "+Human(d.EstimatedSeconds))
	}
	if d.ReserveSeconds > 0 {
		facts = append(facts, "the reserve is "+Human(&d.ReserveSeconds))
	}
	return text.List(facts, "and")
}

// Refill says when the budget refills, as a clause.
func Refill(d api.Decision) string {
	at, until := d.RefillsAt.UTC().Format("15:04 UTC"), d.RefillsAt.Sub(d.ReadAt)
	if until <= 0 {
		return "the refill was due at " + at + " but the service has not confirmed it"
	}
	return fmt.Sprintf("the budget refills at %s (in %s)", at, budget.Human(until))
}

// Shortfall says why a decision refuses, as a clause.
func Shortfall(d api.Decision) string {
	daily := budget.Human(Duration(d.QuotaSeconds) - Duration(&d.ReserveSeconds))
	switch {
	case d.Reason == budget.ExceedsQuota && d.DaysNeeded == 0:
		return fmt.Sprintf("the reserve of %s takes all of a day's %s", Human(&d.ReserveSeconds), Human(d.QuotaSeconds))
	case d.Reason == budget.ExceedsQuota:
		return fmt.Sprintf("this needs about %s and a day allows %s, so it needs %s", Human(d.EstimatedSeconds), daily, text.Count(d.DaysNeeded, "day"))
	case d.Reason == budget.QuotaExhausted:
		return "the service's daily quota is spent"
	}
	return Figures(d)
}

// Stamp writes a time for a reader. It is empty if there is none.
func Stamp(t *time.Time) string {
	if t == nil || t.IsZero() {
		return ""
	}
	return t.UTC().Format("Jan 2 15:04 UTC")
}
