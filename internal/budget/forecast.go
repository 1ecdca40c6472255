package budget

import "time"

// minPacePeriod is the shortest period over which the pace is averaged, so that a burst just after the refill is not
// projected over the whole day.
const minPacePeriod = time.Hour

// Forecast predicts the rest of the window, assuming that runtime is used at its average pace so far. The zero value
// means that there is no forecast.
type Forecast struct {
	PerHour time.Duration // runtime used in each hour
	// RunsOutAt is zero if the budget lasts until the refill, has no limit, or is spent already.
	RunsOutAt time.Time
	// UsedAtEnd is the runtime used by the window's end, which the quota bounds.
	UsedAtEnd time.Duration
}

// Forecast extends the window's average pace. It reports false where the used figure is unknown.
func (b Budget) Forecast() (Forecast, bool) {
	if b.UsedUnknown {
		return Forecast{}, false
	}
	pace := b.Used.Seconds() / max(b.At.Sub(b.Start), minPacePeriod).Seconds()
	more := FromSeconds(pace * max(b.End.Sub(b.At), 0).Seconds())
	f := Forecast{PerHour: FromSeconds(pace * time.Hour.Seconds()), UsedAtEnd: b.Used + more}
	if b.Limited && more > b.Remaining {
		f.UsedAtEnd = b.Used + b.Remaining
		if b.Remaining > 0 {
			f.RunsOutAt = b.At.Add(FromSeconds(b.Remaining.Seconds() / pace)).Truncate(time.Second)
		}
	}
	return f, true
}
