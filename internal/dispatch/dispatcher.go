// Package dispatch starts and follows the runs that stored triggers ask for.
//
// A pass over some records does that in five steps: follow the runs in flight, ask the policy whom it
// would start, read those indexers' statuses, reserve their runtime in one conditional write, and ask
// for the runs. The short path makes a pass over the records of a single request or alarm. Package tick
// makes one over every record.
//
// What makes a crash, a stall or a lost reply harmless:
//
//   - A run takes on only the triggers that were stored before its indexer's status was read, so it
//     began after them, whoever started it.
//   - The runtime is reserved in the service's record, and an intent is written to the indexer's, before
//     each POST. A later pass learns from the history what became of it.
//   - A pass that was overtaken writes nothing. Azure has no fencing, so a process that stalls between
//     its intent and its POST may cost one extra run, but never a trigger.
//   - Leases, polls and back-off are counted in ticks, and ages go by the service's clock, so no
//     machine's own clock is trusted.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/rules"
	"indexgate/internal/state"
	"indexgate/internal/waitlist"
)

const (
	// MinTick is the least that a tick stands for, where polls and back-off are counted in ticks.
	MinTick = time.Minute
	// RequestLimit is the longest that one request may keep the others waiting. It is less than the
	// client's own limit, so that a hang always ends in the same way.
	RequestLimit = 25 * time.Second
)

// Alarm asks the host to call Wake for some indexers after a delay. The next tick makes up for an alarm
// that is lost, and one that comes twice does no harm.
type Alarm func(ctx context.Context, after time.Duration, indexers []string) error

// Config describes a Dispatcher. Only DailyCap, Settle and Alarm may be left out.
type Config struct {
	DB       *state.DB
	Gate     gate.Gate
	DailyCap time.Duration // zero is none
	// Settle is the quiet time that a trigger asks for, unless a rule says otherwise.
	Settle time.Duration
	// TickEvery is the time between ticks. Anything less than a minute counts as a minute, so that
	// faster ticks also poll and retry faster.
	TickEvery time.Duration
	Alarm     Alarm
	Log       *slog.Logger
}

// Dispatcher is safe for concurrent use, and any number of them may share one store. In its methods,
// azure ends the requests to the search service. The store has until ctx ends, to record what came of them.
type Dispatcher struct {
	Config
	reading *gate.SharedReading[*state.Service]
	// starting holds the indexers that a short path of this process is at work on, which others leave alone.
	starting sync.Map
	alarms   alarms
}

// New returns a dispatcher. It does no I/O.
func New(c Config) *Dispatcher {
	c.TickEvery = max(c.TickEvery, MinTick)
	return &Dispatcher{Config: c, reading: gate.NewSharedReading[*state.Service]()}
}

// Now is the service's time.
func (d *Dispatcher) Now() time.Time { return d.Gate.Search.Now() }

// View reads the service's record and the rules.
func (d *Dispatcher) View(ctx context.Context) (waitlist.View, error) {
	svc, err := d.DB.Service(ctx)
	if err != nil {
		return waitlist.View{}, err
	}
	set, err := d.DB.Rules(ctx, svc)
	return d.ViewOf(svc, set), err
}

// ViewOf is View for a caller that has read both.
func (d *Dispatcher) ViewOf(svc *state.Service, set rules.Set) waitlist.View {
	return waitlist.View{Service: svc, Rules: set, Settings: waitlist.Settings{DailyCap: d.DailyCap, TickEvery: d.TickEvery, Alarms: d.Alarm != nil}}
}

// LeaveTimeToWrite returns a context for the search service that ends an eighth of the time before ctx does.
func LeaveTimeToWrite(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-time.Until(deadline)/8))
	}
	return ctx, func() {}
}

// readBudget returns the service's record with a reading that was taken after the call began.
func (d *Dispatcher) readBudget(ctx, azure context.Context) (*state.Service, error) {
	azure, cancel := context.WithTimeout(azure, RequestLimit)
	defer cancel()
	return d.reading.Do(azure, func() (*state.Service, error) {
		stats, err := d.Gate.Search.Stats(azure)
		if err != nil {
			return nil, err
		}
		return d.observe(ctx, stats.Budget)
	})
}

func (d *Dispatcher) observe(ctx context.Context, reading budget.Budget) (*state.Service, error) {
	return d.DB.UpdateService(ctx, func(s *state.Service) error {
		s.Observe(reading)
		return nil
	})
}

// CurrentBudget returns the service's record with a current reading. When callers come faster than the
// service may be asked, they get the reading of a moment ago rather than a place in a line.
func (d *Dispatcher) CurrentBudget(ctx context.Context) (*state.Service, error) {
	const moment = 2 * time.Second // one, and the second to which the service rounds its time
	if d.Gate.Search.StatsWouldWait() {
		if svc, err := d.DB.Service(ctx); err != nil || d.Now().Sub(svc.Watch.Last.At).Abs() <= moment {
			return svc, err
		}
	}
	return d.readBudget(ctx, ctx)
}
