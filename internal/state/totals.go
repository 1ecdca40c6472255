package state

import (
	"time"

	"indexgate/internal/run"
)

// RunCounts is runs by how they ended.
type RunCounts struct {
	Succeeded int `json:"succeeded,omitempty"`
	Partial   int `json:"partial,omitempty"` // it finished, and some documents failed
	TimeLimit int `json:"timeLimit,omitempty"`
	Quota     int `json:"quota,omitempty"` // refused or stopped by it
	Failed    int `json:"failed,omitempty"`
}

// Totals only ever grow. A tick learns what happened since the last one from their sum over the
// records, so that nobody has to write the service's record to report it.
type Totals struct {
	// Triggers counts all but those of timers and sweeps.
	Triggers       int           `json:"triggers,omitempty"`
	FailedTriggers int           `json:"failedTriggers,omitempty"`
	Failures       int           `json:"failures,omitempty"` // the occasions on which triggers failed
	Runs           RunCounts     `json:"runs,omitzero"`
	Runtime        time.Duration `json:"runtime,omitempty"`
}

// Add adds o.
func (t *Totals) Add(o *Totals) { t.add(o, 1) }

// Subtract takes o away.
func (t *Totals) Subtract(o *Totals) { t.add(o, -1) }

func (t *Totals) add(o *Totals, sign int) {
	t.Triggers += sign * o.Triggers
	t.FailedTriggers += sign * o.FailedTriggers
	t.Failures += sign * o.Failures
	t.Runs.add(o.Runs, sign)
	t.Runtime += time.Duration(sign) * o.Runtime
}

// Counts is what the metrics count.
type Counts struct {
	// Ticks counts only those that could do their work.
	Ticks          int       `json:"ticks,omitempty"`
	FailedTriggers int       `json:"failedTriggers,omitempty"`
	Runs           RunCounts `json:"runs,omitzero"`
}

// Add adds o.
func (c *Counts) Add(o Counts) {
	c.Ticks += o.Ticks
	c.FailedTriggers += o.FailedTriggers
	c.Runs.add(o.Runs, 1)
}

func (c *RunCounts) add(o RunCounts, sign int) {
	c.Succeeded += sign * o.Succeeded
	c.Partial += sign * o.Partial
	c.TimeLimit += sign * o.TimeLimit
	c.Quota += sign * o.Quota
	c.Failed += sign * o.Failed
}

// count adds the last run of a summary.
func (c *RunCounts) count(s run.Summary) {
	finished := s.Cause == run.Finished || s.Cause == run.InDoubt // a mere doubt is to raise no alarm
	switch {
	case finished && s.Failed > s.Earlier:
		c.Partial++
	case finished:
		c.Succeeded++
	case s.Cause == run.HitTimeLimit:
		c.TimeLimit++
	case s.Cause.ByQuota():
		c.Quota++
	default:
		c.Failed++
	}
}

// Counts gives a difference between two totals as counts. That can be negative where a damaged record was
// removed, but a count never falls.
func (t *Totals) Counts() Counts {
	r := t.Runs
	return Counts{
		FailedTriggers: max(0, t.FailedTriggers),
		Runs:           RunCounts{max(0, r.Succeeded), max(0, r.Partial), max(0, r.TimeLimit), max(0, r.Quota), max(0, r.Failed)},
	}
}
