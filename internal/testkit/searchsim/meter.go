package searchsim

import "time"

// meter adds up the runtime of the service, or of one indexer, since a refill.
type meter struct {
	since time.Time
	spent time.Duration // by Spend, which no lag hides
	marks []mark        // oldest first, as far back as the lag reaches
}

// mark is the meter's state when a run began or ended.
type mark struct {
	at      time.Time
	used    time.Duration // by all runs
	settled time.Duration // by those that have ended
	running int
}

func (m mark) advancedTo(t time.Time) mark {
	m.used += time.Duration(m.running) * t.Sub(m.at)
	m.at = t
	return m
}

// from zeroes the meter if it last counted before the refill. Meters catch up
// when they are next touched, so that a refill does not visit the fleet.
func (m *meter) from(refill time.Time) *meter {
	if len(m.marks) == 0 {
		*m = meter{since: refill, marks: []mark{{at: refill}}}
	} else if !m.since.Equal(refill) {
		*m = meter{since: refill, marks: []mark{{at: refill, running: m.latest().running}}}
	}
	return m
}

func (m *meter) latest() mark { return m.marks[len(m.marks)-1] }

// count notes that a run began (+1) or ended (-1), and what it settled.
func (m *meter) count(now time.Time, runs int, settled, lag time.Duration) {
	next := m.latest().advancedTo(now)
	next.running += runs
	next.settled += settled
	m.marks = append(m.marks, next)
	m.forget(now.Add(-lag))
}

// forget drops the marks that no reading at t or later needs.
func (m *meter) forget(t time.Time) {
	for len(m.marks) > 1 && !m.marks[1].at.After(t) {
		m.marks = m.marks[1:]
	}
}

func (m *meter) used(now time.Time) time.Duration {
	return m.spent + m.latest().advancedTo(now).used
}

// reported is the figure that the REST API shows.
func (m *meter) reported(now time.Time, cfg *Config) time.Duration {
	t := later(now.Add(-cfg.UsedLag), m.since)
	m.forget(t)
	then := m.marks[0].advancedTo(t)
	if cfg.UsedOmitsInFlight {
		return m.spent + then.settled
	}
	return m.spent + then.used
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
