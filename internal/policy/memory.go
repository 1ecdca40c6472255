package policy

import (
	"math"
	"math/bits"
	"time"

	"indexgate/internal/budget"
)

const (
	// leastHours of the day must have been seen before anything is taken for a habit.
	leastHours = 2
	// A burst is not a habit: an hour's figure counts for at most twice the last day's, plus this much.
	triggerSlack = 10
	othersSlack  = hour
	// So many accepted runs that have not begun show that the service limits how many it runs at once.
	crowd = 4
	// blend is the weight of the last day in an hour's habit.
	blend = 1.0 / 3
)

// Memory is what the policy remembers of the service. It is stored as JSON in the service's record,
// and copied by assignment.
type Memory struct {
	Since time.Time `json:"since,omitzero"` // the first tick
	At    time.Time `json:"at,omitzero"`    // the last

	// Triggers is how many arrive in each hour of the day, and Others what runs that are not ours use in it.
	// Seen has a bit for each hour that has figures.
	Triggers hourly `json:"triggers,omitzero"`
	Others   hourly `json:"others,omitzero"`
	Seen     uint32 `json:"seen,omitempty"`
	Hour     tally  `json:"hour,omitzero"` // the one under way
	Surge    Surge  `json:"surge,omitzero"`

	// Longest is the length of the longest of our runs that is still remembered, which ended at LongestAt.
	Longest   float64   `json:"longest,omitempty"`
	LongestAt time.Time `json:"longestAt,omitzero"`
	// LoadAt is when one of them last ran for half the time limit or more.
	LoadAt time.Time `json:"loadAt,omitzero"`
	// Width is how many of our runs the service was running at CrowdedAt, when it kept others queued.
	Width     int       `json:"width,omitempty"`
	CrowdedAt time.Time `json:"crowdedAt,omitzero"`

	Plan Plan `json:"plan,omitzero"`
}

// hourly has a figure for each hour of the UTC day.
type hourly [24]float64

type tally struct {
	Triggers int     `json:"triggers,omitempty"`
	Others   float64 `json:"others,omitempty"`
}

// Activity is what happened since the last tick.
type Activity struct {
	Now      time.Time
	Triggers int           // arrived
	Longest  time.Duration // of our runs that ended lately
	Others   time.Duration // used by runs that are not ours
	// Queued counts our runs that the service accepted a minute ago or more and has not begun, and Begun
	// those that it is running.
	Queued, Begun int
}

// Observe returns the memory after a tick's activity.
func (m Memory) Observe(a Activity) Memory {
	now := a.Now.UTC()
	if m.Since.IsZero() || now.Before(m.Since) {
		m.Since, m.At = now, now
	}
	if m.hoursSeen() >= leastHours {
		h := now.Hour()
		m.Surge.observe(a.Triggers, max(m.Triggers[h], m.usual(&m.Triggers)[h]), m.At, now)
	}
	m.Hour.Triggers += a.Triggers
	m.Hour.Others = tidy(m.Hour.Others + a.Others.Seconds())
	switch {
	case now.Sub(m.At).Abs() > time.Hour: // there is no telling in which hours these things happened
		m.Hour = tally{}
	case now.Hour() != m.At.Hour() && now.After(m.At):
		m.closeHour(m.At.Hour())
	}
	if a.Longest.Seconds() > m.longest() {
		m.Longest, m.LongestAt = tidy(a.Longest.Seconds()), now.Truncate(time.Second)
	}
	if a.Longest >= budget.SharedRunLimit/2 {
		m.LoadAt = now.Truncate(time.Second)
	}
	if a.Queued >= crowd && a.Begun > 0 {
		m.Width, m.CrowdedAt = a.Begun, now
	}
	m.At = now
	return m
}

func (m *Memory) closeHour(h int) {
	triggers := float64(m.Hour.Triggers)
	if m.saw(h) {
		triggers = m.Triggers[h] + blend*(min(triggers, 2*m.Triggers[h]+triggerSlack)-m.Triggers[h])
	}
	m.Triggers[h], m.Others[h] = tidy(triggers), math.Round(min(m.Hour.Others, 2*m.Others[h]+othersSlack))
	m.Seen, m.Hour = m.Seen|1<<h, tally{}
}

func (m *Memory) longest() float64 {
	return m.Longest * fade(m.LongestAt, m.At)
}

func (m *Memory) saw(h int) bool { return m.Seen&(1<<h) != 0 }

func (m *Memory) hoursSeen() int { return bits.OnesCount32(m.Seen) }

// usual returns a typical day of a series. An hour is averaged with its neighbours, to tell habit from
// chance. One that has not been seen yet is taken to be like the quieter of the last two.
func (m *Memory) usual(series *hourly) (typical hourly) {
	back := func(h, n int) int { return (h + 24 - n) % 24 }
	unseen := min(series[back(m.At.Hour(), 1)], series[back(m.At.Hour(), 2)])
	for h := range typical {
		switch before, after := back(h, 1), back(h, -1); {
		case !m.saw(h):
			typical[h] = unseen
		case m.saw(before) && m.saw(after):
			typical[h] = (series[before] + series[h] + series[after]) / 3
		default:
			typical[h] = series[h]
		}
	}
	return typical
}

// gap is the usual time between the triggers of an indexer that has had so many besides the one at
// hand. Half a trigger and an hour are added, so that a first trigger on a first day gives a figure.
func (m *Memory) gap(peers float64) float64 { return (m.Plan.Watched + hour) / (peers + 0.5) }

// last sums the series over the last so many seconds of the day.
func (s *hourly) last(seconds float64) (sum float64) {
	for h := len(s) - 1; h >= 0 && seconds > 0; h, seconds = h-1, seconds-hour {
		sum += s[h] * min(1, seconds/hour)
	}
	return sum
}
