package policy

import (
	"math"
	"math/bits"
	"time"
)

const (
	// leastHours of the day must have been seen before anything is taken for a habit.
	leastHours = 2
	// lastDayShare is how much the last day counts for in an hour's habit.
	lastDayShare = 0.4
	// paceSpan is how quickly Memory.Pace follows the traffic.
	paceSpan = 20 * minute
	// So many accepted runs that have not begun show that the service limits how many it runs at once.
	crowd = 4
)

// Memory is what the policy remembers of the service. It is stored as JSON in the service's record, and
// copied by assignment: its slices are replaced, and never changed in place.
type Memory struct {
	Since time.Time `json:"since,omitzero"` // the first tick
	At    time.Time `json:"at,omitzero"`    // the last

	// Bursts is how many bursts of triggers begin in each hour of the day, and Others what runs that are not
	// ours use in it. Seen has a bit for each hour that has figures.
	Bursts hourly `json:"triggers,omitzero"`
	Others hourly `json:"others,omitzero"`
	Seen   uint32 `json:"seen,omitempty"`
	Hour   tally  `json:"hour,omitzero"` // the one under way
	// Pace is how many bursts have been beginning in an hour, over the last few minutes.
	Pace  float64 `json:"pace,omitempty"`
	Surge Surge   `json:"surge,omitzero"`

	// Width is how many of our runs the service was running at CrowdedAt, when it kept others queued.
	Width     int       `json:"width,omitempty"`
	CrowdedAt time.Time `json:"crowdedAt,omitzero"`
	// Overdue is the runtime that overdue runs have been given in the day that ends at OverdueUntil.
	Overdue      time.Duration `json:"overdue,omitempty"`
	OverdueUntil time.Time     `json:"overdueUntil,omitzero"`

	Habits   Habits   `json:"habits,omitzero"`
	Forecast Forecast `json:"forecast,omitzero"`
	Line     Line     `json:"line,omitzero"`
}

// hourly has a figure for each hour of the UTC day.
type hourly [24]float64

type tally struct {
	Bursts int     `json:"triggers,omitempty"`
	Others float64 `json:"others,omitempty"`
}

// Activity is what a tick has seen since the last one.
type Activity struct {
	Now    time.Time
	Fleet  *Fleet
	Others time.Duration // used by runs that are not ours
	// Queued counts our runs that the service accepted a minute ago or more and has not begun, and Begun
	// those that it is running.
	Queued, Begun int
}

// Observe returns the memory after a tick's activity.
func (m Memory) Observe(a Activity) Memory {
	now, bursts := a.Now.UTC(), a.Fleet.newBursts
	if m.Since.IsZero() || now.Before(m.Since) {
		m.Since, m.At = now, now
	}
	if h := now.Hour(); m.hoursSeen() >= leastHours {
		m.Surge.observe(bursts, max(m.Bursts[h], m.Bursts[(h+23)%24]), m.At, now)
	}
	m.Surge.learn(a.Fleet.surge)
	m.Habits = a.Fleet.habits
	m.Pace = rounded(m.Pace*math.Exp(-between(m.At, now)/paceSpan) + float64(bursts)*hour/paceSpan)
	m.Hour.Bursts += bursts
	m.Hour.Others = rounded(m.Hour.Others + a.Others.Seconds())
	switch {
	case now.Sub(m.At).Abs() > time.Hour: // there is no telling in which hours these things happened
		m.Hour = tally{}
	case now.Hour() != m.At.Hour() && now.After(m.At):
		m.closeHour(m.At.Hour())
	}
	if a.Queued >= crowd && a.Begun > 0 {
		m.Width, m.CrowdedAt = a.Begun, now
	}
	m.At = now
	return m
}

// closeHour takes the hour's tally into its habit. One odd day is no habit, so the tally counts for at most
// twice the habit, and a little more so that a habit can grow from nothing.
func (m *Memory) closeHour(h int) {
	bursts := float64(m.Hour.Bursts)
	if m.saw(h) {
		bursts = m.Bursts[h] + lastDayShare*(min(bursts, 2*m.Bursts[h]+fewBursts)-m.Bursts[h])
	}
	m.Bursts[h], m.Others[h] = rounded(bursts), math.Round(min(m.Hour.Others, 2*m.Others[h]+hour))
	m.Seen, m.Hour = m.Seen|1<<h, tally{}
}

func (m *Memory) saw(h int) bool { return m.Seen&(1<<h) != 0 }

func (m *Memory) hoursSeen() int { return bits.OnesCount32(m.Seen) }

// usual returns a series with the given figure for each hour that has not been seen yet.
func (m *Memory) usual(series hourly, unseen float64) hourly {
	for h := range series {
		if !m.saw(h) {
			series[h] = unseen
		}
	}
	return series
}

// remainder sums a series over the end of the day: element i is the sum of its last i hours.
type remainder [len(hourly{}) + 2]float64

func (s hourly) remainder() (r remainder) {
	for i := range s {
		r[i+1] = r[i] + s[len(s)-1-i]
	}
	r[len(r)-1] = r[len(r)-2]
	return r
}

// last is the sum over the last so many seconds of the day.
func (r *remainder) last(seconds float64) float64 {
	hours := min(seconds, day) / hour
	whole := int(hours)
	return r[whole] + (r[whole+1]-r[whole])*(hours-float64(whole))
}
