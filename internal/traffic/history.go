package traffic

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
	// paceSpan is how quickly History.Pace follows the traffic.
	paceSpan = 20 * minute
	// So many accepted runs that have not begun show that the service limits how many it runs at once.
	crowd = 4
)

// History is what is remembered of the service. It is stored as JSON in the service's record, and copied by assignment.
type History struct {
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

	Habits Habits `json:"habits,omitzero"`
}

// hourly has a figure for each hour of the UTC day.
type hourly [24]float64

type tally struct {
	Bursts int     `json:"triggers,omitempty"`
	Others float64 `json:"others,omitempty"`
}

// Tick is what a tick has seen since the last one.
type Tick struct {
	Now    time.Time
	Fleet  *Fleet
	Others time.Duration // used by runs that are not ours
	// Queued counts our runs that the service accepted a minute ago or more and has not begun, and Begun
	// those that it is running.
	Queued, Begun int
}

// Observe takes in what a tick has seen.
func (h *History) Observe(t Tick) {
	now, bursts := t.Now.UTC(), t.Fleet.newBursts
	if h.Since.IsZero() || now.Before(h.Since) {
		h.Since, h.At = now, now
	}
	if at := now.Hour(); h.HasHabits() {
		h.Surge.observe(bursts, max(h.Bursts[at], h.Bursts[(at+23)%24]), h.At, now)
	}
	h.Surge.learn(t.Fleet.surge)
	h.Habits = t.Fleet.habits
	h.Pace = rounded(h.Pace*math.Exp(-between(h.At, now)/paceSpan) + float64(bursts)*hour/paceSpan)
	h.Hour.Bursts += bursts
	h.Hour.Others = rounded(h.Hour.Others + t.Others.Seconds())
	switch {
	case now.Sub(h.At).Abs() > time.Hour: // there is no telling in which hours these things happened
		h.Hour = tally{}
	case now.Hour() != h.At.Hour() && now.After(h.At):
		h.closeHour(h.At.Hour())
	}
	if t.Queued >= crowd && t.Begun > 0 {
		h.Width, h.CrowdedAt = t.Begun, now
	}
	h.At = now
}

// closeHour takes the hour's tally into its habit. One odd day is no habit, so the tally counts for at most
// twice the habit, and a little more so that a habit can grow from nothing.
func (h *History) closeHour(at int) {
	bursts := float64(h.Hour.Bursts)
	if h.saw(at) {
		bursts = h.Bursts[at] + lastDayShare*(min(bursts, 2*h.Bursts[at]+FewBursts)-h.Bursts[at])
	}
	h.Bursts[at], h.Others[at] = rounded(bursts), math.Round(min(h.Hour.Others, 2*h.Others[at]+hour))
	h.Seen, h.Hour = h.Seen|1<<at, tally{}
}

func (h *History) saw(at int) bool { return h.Seen&(1<<at) != 0 }

// HasHabits reports whether enough hours have been seen to take anything for a habit.
func (h *History) HasHabits() bool { return bits.OnesCount32(h.Seen) >= leastHours }

// SawWholeDay reports whether every hour of the day has been seen.
func (h *History) SawWholeDay() bool { return bits.OnesCount32(h.Seen) == len(hourly{}) }

// Watched is for how long the fleet has been watched, faded as its triggers are.
func (h *History) Watched() float64 { return memorySpan * (1 - fade(h.Since, h.At)) }

// Crowded reports whether the service has kept our runs queued in the last two days.
func (h *History) Crowded() bool { return h.Width > 0 && between(h.CrowdedAt, h.At) < 2*day }

// UsualBursts is the bursts of a usual day. An hour not yet seen is taken to lie between the present pace and the mean.
func (h *History) UsualBursts(meanPace float64) Day {
	return h.usual(h.Bursts, (h.Pace+meanPace)/2).day()
}

// UsualOthers is what runs that are not ours use in a usual day. An hour not yet seen is taken to be like the
// quieter of the last two.
func (h *History) UsualOthers() Day {
	now := h.At.Hour()
	return h.usual(h.Others, min(h.Others[(now+23)%24], h.Others[(now+22)%24])).day()
}

// usual returns a series with the given figure for each hour that has not been seen yet.
func (h *History) usual(series hourly, unseen float64) hourly {
	for at := range series {
		if !h.saw(at) {
			series[at] = unseen
		}
	}
	return series
}

// Day is a quantity that accrues through the day. Element i is its sum over the last i hours.
type Day [len(hourly{}) + 2]float64

func (s hourly) day() (r Day) {
	for i := range s {
		r[i+1] = r[i] + s[len(s)-1-i]
	}
	r[len(r)-1] = r[len(r)-2]
	return r
}

// Last is the sum over the last so many seconds of the day.
func (r *Day) Last(seconds float64) float64 {
	hours := min(seconds, day) / hour
	whole := int(hours)
	return r[whole] + (r[whole+1]-r[whole])*(hours-float64(whole))
}
