package searchsim

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/sosodev/duration"
)

const minInterval = 5 * time.Minute

// Schedule asks for a run at Start and every Interval after it, unless the
// indexer is busy or disabled. The zero value is no schedule.
type Schedule struct {
	// Interval is from 5 minutes to 24 hours.
	Interval time.Duration
	// Start may be left in the year 1, as Azure does.
	Start time.Time
}

func (sc Schedule) definition() any {
	if sc.Interval == 0 {
		return nil
	}
	return object{"interval": duration.Format(sc.Interval), "startTime": sc.Start.UTC().Format(time.RFC3339Nano)}
}

func parseSchedule(field any) (Schedule, error) {
	if field == nil {
		return Schedule{}, nil
	}
	var sent struct {
		Interval  duration.Duration
		StartTime time.Time
	}
	if err := json.Unmarshal(encode(field), &sent); err != nil {
		return Schedule{}, fmt.Errorf("the schedule is invalid: %w", err)
	}
	interval := sent.Interval.ToTimeDuration()
	if interval < minInterval || interval > day {
		return Schedule{}, fmt.Errorf("the schedule interval must be between 5 minutes and 1 day, not %s", interval)
	}
	return Schedule{Interval: interval, Start: sent.StartTime.UTC()}, nil
}

// firstFrom is the first start at or after t.
func (sc Schedule) firstFrom(t time.Time) time.Time {
	if !sc.Start.Before(t) {
		return sc.Start
	}
	// Truncate, unlike Sub, does not overflow on a start in the year 1.
	offset := sc.Start.Sub(sc.Start.Truncate(sc.Interval))
	first := t.Truncate(sc.Interval).Add(offset)
	if first.Before(t) {
		return first.Add(sc.Interval)
	}
	return first
}

func (s *Service) setSchedule(ix *indexer, schedule Schedule) {
	if schedule == ix.schedule {
		return
	}
	ix.schedule = schedule
	ix.scheduleVersion++
	if schedule.Interval == 0 {
		return
	}
	version := ix.scheduleVersion
	var fire func()
	fire = func() {
		if ix.scheduleVersion == version {
			s.startIfIdle(ix, BySchedule)
			s.at(s.now.Add(schedule.Interval), phaseBegin, fire)
		}
	}
	s.at(schedule.firstFrom(s.now), phaseBegin, fire)
}
