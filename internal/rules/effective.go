package rules

import (
	"cmp"
	"encoding/json"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
)

// Effective is what the rules, taken together, say about one indexer.
type Effective struct {
	Every    time.Duration // zero if it has no timer
	Start    time.Time     // fixes the phase of Every; zero if indexers are to be spread evenly
	Priority budget.Priority
	Weight   float64        // 1 unless a rule sets it
	DailyCap time.Duration  // zero if it has no cap
	Settle   *time.Duration // nil if the function's own setting applies
	Paused   bool
	// AzureSchedule is the schedule that plan removed from the indexer, or nil. The function ignores it.
	AzureSchedule *fleet.Schedule

	// The last rules to set Every, DailyCap, Settle and Paused.
	EveryBy, DailyCapBy, SettleBy, PausedBy Source
}

// apply overrides the fields that a rule sets.
func (e *Effective) apply(s settings, source Source) {
	if s.Every != nil {
		e.Every, e.EveryBy = time.Duration(*s.Every), source
	}
	if s.Start != nil {
		e.Start = time.Time(*s.Start)
	}
	if s.Priority != nil {
		e.Priority = *s.Priority
	}
	if s.Weight != nil {
		e.Weight = *s.Weight
	}
	if s.DailyCap != nil {
		e.DailyCap, e.DailyCapBy = time.Duration(*s.DailyCap), source
	}
	if s.Settle != nil {
		e.Settle, e.SettleBy = nil, source
		if *s.Settle != defaultSettle {
			e.Settle = new(time.Duration(*s.Settle))
		}
	}
	if s.Paused != nil {
		e.Paused, e.PausedBy = *s.Paused, source
	}
	if s.AzureSchedule != nil {
		e.AzureSchedule = new(fleet.Schedule(*s.AzureSchedule))
	}
}

// settings returns the fields that differ from their defaults.
func (e Effective) settings() settings {
	return settings{
		Every:    unlessZero(interval(e.Every)),
		Start:    unlessZero(startTime(e.Start)),
		Priority: unlessZero(e.Priority),
		Weight:   unless(1, cmp.Or(e.Weight, 1)),
		DailyCap: unlessZero(dailyCap(e.DailyCap)),
		Settle:   (*settle)(e.Settle),
		Paused:   unlessZero(e.Paused),
	}
}

func unless[T comparable](usual, value T) *T {
	if value == usual {
		return nil
	}
	return &value
}

func unlessZero[T comparable](value T) *T {
	var zero T
	return unless(zero, value)
}

// String lists the fields that differ from their defaults, as in "every: 15m, weight: 4".
// It is empty if there are none.
func (e Effective) String() string { return e.settings().String() }

// MarshalJSON writes the fields that differ from their defaults, under their names in the file.
func (e Effective) MarshalJSON() ([]byte, error) { return json.Marshal(e.settings()) }

// UnmarshalJSON reads what MarshalJSON wrote, which does not say which rule set each field.
func (e *Effective) UnmarshalJSON(data []byte) error {
	var s settings
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*e = Effective{Weight: 1}
	e.apply(s, Source{})
	return nil
}
