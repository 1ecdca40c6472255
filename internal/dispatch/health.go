package dispatch

import (
	"time"

	"indexgate/internal/health"
	"indexgate/internal/state"
	"indexgate/internal/web"
)

// failedTick is a tick of this process that the store did not let finish.
type failedTick struct {
	at  time.Time
	err error
}

// Health gives the facts that say whether the dispatcher can do its work.
func (d *Dispatcher) Health(s *state.Service, now time.Time) health.Dispatcher {
	h := health.Dispatcher{
		Now: now, LastTickAt: s.TickAt, TickEvery: d.TickEvery, Uptime: d.DB.Clock.Now().Sub(d.startedAt),
		Unreadable: health.Fault{Error: s.ReadError, Since: s.ReadErrorSince}, Refused: s.Refusal,
	}
	if failed := d.failedTick.Load(); failed != nil && !failed.at.Before(s.TickAt) {
		h.TickError = web.Excerpt(failed.err.Error())
	}
	return h
}
