package tick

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
func (k *Ticker) Health(s *state.Service, now time.Time) health.Dispatcher {
	h := health.Dispatcher{
		Now: now, LastTickAt: s.TickAt, TickEvery: k.dispatcher.TickEvery, Uptime: k.dispatcher.DB.Clock.Now().Sub(k.startedAt),
		Unreadable: health.Fault{Error: s.ReadError, Since: s.ReadErrorSince}, Refused: s.Refusal,
	}
	if failed := k.failedTick.Load(); failed != nil && !failed.at.Before(s.TickAt) {
		h.TickError = web.Excerpt(failed.err.Error())
	}
	return h
}
