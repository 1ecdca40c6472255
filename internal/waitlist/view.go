// Package waitlist interprets the stored state: which runs wait, what holds each of them, and when that
// may change. It does no I/O and changes nothing, so the dispatcher acts on the same answers that users see.
package waitlist

import (
	"time"

	"indexgate/internal/rules"
	"indexgate/internal/state"
)

// Settings is the part of the function's settings that decides how long a run waits.
type Settings struct {
	DailyCap  time.Duration // zero is none
	TickEvery time.Duration
	// Alarms means that the host can wake a held run between two ticks.
	Alarms bool
}

// View is the service's record with the rules in force. All that is said or decided of an indexer rests on one.
type View struct {
	*state.Service
	Rules    rules.Set
	Settings Settings
}

// With returns the view with another copy of the service's record.
func (v View) With(s *state.Service) View {
	v.Service = s
	return v
}
