package direct

import (
	"context"
	"sync"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// meter keeps every reading of the budget, because they are the evidence of why a run ended.
// It is safe for concurrent use.
type meter struct {
	search *search.Client

	mu    sync.Mutex
	known budget.Watch
	own   budget.OwnRuns

	reading *gate.SharedReading[budget.Watch]
}

func newMeter(client *search.Client) *meter {
	return &meter{search: client, reading: gate.NewSharedReading[budget.Watch]()}
}

func (m *meter) watch() budget.Watch {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known
}

func (m *meter) observe(b budget.Budget) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known = m.known.Observe(b, m.own)
}

// expect tells the meter of our own runs, which the next readings may leave out.
func (m *meter) expect(own budget.OwnRuns) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.own = own
}

// observeStatus takes the reading that comes free with an indexer's status.
func (m *meter) observeStatus(status run.Status) {
	if status.Runtime == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if later, ok := m.known.Last.UpdatedFrom(*status.Runtime); ok {
		m.known = m.known.Observe(later, m.own)
	}
}

// refresh returns the watch with a reading taken after the call. Callers that wait together share one.
func (m *meter) refresh(ctx context.Context) (budget.Watch, error) {
	return m.reading.Do(ctx, func() (budget.Watch, error) {
		stats, err := m.search.Stats(ctx)
		if err == nil {
			m.observe(stats.Budget)
		}
		return m.watch(), err
	})
}

// untilDue is the time until a run in flight needs another reading. One just before the window's end
// shows a lockout that the refill would hide, and those after it date the refill.
func (m *meter) untilDue() time.Duration {
	w := m.watch()
	last := w.Last
	var pause time.Duration
	switch {
	case w.Lockout.Open() && w.Lockout.From.Before(last.Start):
		pause = min(last.At.Sub(last.Start), time.Minute)
	case last.At.Before(last.End):
		pause = progress.UntilEdgeReading(last.End.Sub(last.At))
	case w.Lockout.Open():
		pause = min(last.At.Sub(last.End), time.Minute)
	default:
		pause = last.At.Sub(last.End)
	}
	return last.At.Add(max(pause, progress.ClockMargin)).Sub(m.search.Now())
}
