package health

import (
	"cmp"
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/report"
	"indexgate/internal/text"
)

const (
	// missedTicks is how many ticks may be missed before they count as stopped.
	missedTicks = 10
	// readyThroughOutage is how long the function stays ready while the search service fails.
	readyThroughOutage = 10 * time.Minute
)

// Dispatcher is the facts that say whether the function can do its work. One store read gives them all.
type Dispatcher struct {
	Now time.Time
	// LastTickAt is zero until a tick has completed.
	LastTickAt time.Time
	TickEvery  time.Duration
	// Uptime is how long this process has run. It shows whether a first tick is overdue.
	Uptime time.Duration
	// TickError is why this process's last tick failed, as when the store takes no writes. It is empty
	// once any process has completed a later one.
	TickError string
	// Unreadable is why the budget cannot be read, and Refused is why requests for runs fail although it can.
	Unreadable, Refused Fault
}

// Fault is an error that has lasted since some time. The zero value is no fault.
type Fault struct {
	Error string    `json:"error"`
	Since time.Time `json:"since"`
}

// CanWork reports whether ticks run, and the last one could read the budget and start runs.
func (d Dispatcher) CanWork() bool { return d.Blocker().State == "" }

// Blocker describes what stops the function from doing its work. Its State is empty if nothing does.
func (d Dispatcher) Blocker() Finding { return cmp.Or(d.ticksStopped(), d.Outage()) }

// Ready is CanWork with patience for a short outage, which a restart of the function would not end.
func (d Dispatcher) Ready() bool {
	lasting := func(f Fault) bool { return f.Error != "" && d.Now.Sub(f.Since) >= readyThroughOutage }
	return d.ticksStopped().State == "" && !lasting(d.Unreadable) && !lasting(d.Refused)
}

// Outage describes how the search service is failing. Its State is empty if it is not.
func (d Dispatcher) Outage() Finding {
	switch {
	case d.Unreadable.Error != "":
		return Finding{State: ServiceUnreachable, Severity: Critical, Detail: d.Unreadable.Error, Headline: fmt.Sprintf(
			"The search service cannot be read, and has been failing since %s. No run can start, but triggers are kept.", d.Ago(d.Unreadable.Since))}
	case d.Refused.Error != "":
		return Finding{State: RunsRefused, Severity: Critical, Detail: d.Refused.Error, Headline: fmt.Sprintf(
			"The search service has refused every request to start or follow a run since %s. Triggers are kept and will be tried again.", d.Ago(d.Refused.Since))}
	}
	return Finding{}
}

func (d Dispatcher) ticksStopped() Finding {
	if d.TickError != "" {
		return Finding{State: TicksStopped, Severity: Critical, Detail: d.TickError, Headline: "The last tick failed, so waiting triggers do not start."}
	}
	silence := d.Now.Sub(d.LastTickAt)
	if d.LastTickAt.IsZero() {
		silence = d.Uptime
	}
	if silence <= missedTicks*d.TickEvery {
		return Finding{}
	}
	return Finding{State: TicksStopped, Severity: Critical, Headline: fmt.Sprintf(
		"No tick has run for %s, so waiting triggers do not start and these figures are out of date.", budget.Human(silence))}
}

// Clock writes a time of day, with its date unless that is today.
func (d Dispatcher) Clock(t time.Time) string {
	if t.Truncate(budget.Window).Equal(d.Now.Truncate(budget.Window)) {
		return report.Clock(t)
	}
	return t.UTC().Format("2 Jan ") + report.Clock(t)
}

// Ago writes a past time with its age, as in "14:02 UTC (12 min ago)".
func (d Dispatcher) Ago(t time.Time) string {
	return fmt.Sprintf("%s (%s ago)", d.Clock(t), budget.Human(d.Now.Sub(t)))
}

// Until writes the time from now to t, in whole days if it is more than two.
func (d Dispatcher) Until(t time.Time) string {
	if wait := t.Sub(d.Now); wait > 2*budget.Window {
		return text.Count(int64(wait.Round(budget.Window)/budget.Window), "day")
	}
	return budget.Human(t.Sub(d.Now))
}
