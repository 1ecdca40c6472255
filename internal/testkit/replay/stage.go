package replay

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

const (
	tick = time.Minute
	// aftermath is how long a replay goes on with no new changes.
	aftermath = 2 * budget.Window
	// documentCost follows Microsoft's figure of about 22,000 documents in a 24-hour quota.
	documentCost = 3900 * time.Millisecond
	// SampleEvery is the time between the points of Result.Remaining.
	SampleEvery = 5 * time.Minute
)

// epoch is second 0 of every workload.
var epoch = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// Policy is one way to decide when runs start.
type Policy struct {
	Name string
	open func(*stage) (player, error)
	// unlimited plays it on a service with no look-back and a quota that cannot be spent.
	unlimited bool
}

// player is a policy at work. It is told of a change only its indexer and whether it is urgent.
type player interface {
	trigger(ctx context.Context, indexer int, urgent bool) error
	tick(ctx context.Context) error
	period() time.Duration // between ticks
}

// stage is a simulated service with a workload's fleet, and the changes written to it so far.
type stage struct {
	workload Workload
	clock    *clocktest.Virtual
	sim      *searchsim.Service

	written   int // how many of the workload's changes
	ticks     int
	timers    []timer // soonest first
	remaining []time.Duration
}

// timer is something that a policy has asked to do at a later time.
type timer struct {
	at   time.Duration
	fire func(context.Context) error
}

func (s *stage) after(delay time.Duration, fire func(context.Context) error) {
	at := s.elapsed() + delay
	i := sort.Search(len(s.timers), func(i int) bool { return s.timers[i].at > at })
	s.timers = slices.Insert(s.timers, i, timer{at, fire})
}

// newStage sets the clock and quota of service, and leaves the rest to the caller.
func newStage(w Workload, service searchsim.Config) *stage {
	s := &stage{workload: w, clock: clocktest.NewVirtual(epoch)}
	service.Now, service.Quota = s.clock.Now, budget.FromSeconds(w.QuotaSeconds)
	service.LookBack = budget.FromSeconds(w.LookBackSeconds)
	s.sim = searchsim.New(service)
	for _, ix := range w.Indexers {
		s.sim.AddIndexer(searchsim.Indexer{Name: ix.Name, Overhead: budget.FromSeconds(ix.OverheadSeconds)})
	}
	return s
}

// Play replays a workload under a policy, on a service whose used figure is so far behind.
func Play(ctx context.Context, w Workload, p Policy, lag time.Duration) (Result, error) {
	if p.unlimited {
		w.QuotaSeconds, w.LookBackSeconds = budget.Window.Seconds()*float64(len(w.Indexers)+1), 0
	}
	s := newStage(w, searchsim.Config{UsedLag: lag})
	who, err := p.open(s)
	if err == nil {
		err = s.playUntil(ctx, who, w.length()+aftermath)
	}
	if err != nil {
		return Result{}, fmt.Errorf("replay %s under %s: %w", w.Name, p.Name, err)
	}
	result := s.measure()
	result.Policy = p.Name
	return result, nil
}

// playUntil plays the changes, timers and ticks that come before end, in that order within one second.
func (s *stage) playUntil(ctx context.Context, p player, end time.Duration) error {
	for ctx.Err() == nil {
		at := time.Duration(s.ticks) * p.period()
		timed := len(s.timers) > 0 && s.timers[0].at <= at
		if timed {
			at = s.timers[0].at
		}
		var err error
		switch changes := s.workload.Changes[s.written:]; {
		case len(changes) > 0 && changes[0].At <= at && changes[0].At < end:
			err = s.write(ctx, p, changes[0])
		case at < end && timed:
			due := s.timers[0]
			s.timers = s.timers[1:]
			s.moveTo(at)
			err = due.fire(ctx)
		case at < end:
			s.moveTo(at)
			if s.ticks++; at%SampleEvery == 0 {
				s.remaining = append(s.remaining, s.sim.Remaining())
			}
			err = p.tick(ctx)
		default:
			s.moveTo(end)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *stage) write(ctx context.Context, p player, c Change) error {
	s.moveTo(c.At)
	s.written++
	s.sim.AddChange(s.name(c.Indexer), c.Work, int(math.Ceil(float64(c.Work)/float64(documentCost))))
	return p.trigger(ctx, c.Indexer, c.Urgent)
}

func (s *stage) moveTo(at time.Duration) { s.clock.Advance(at - s.elapsed()) }

func (s *stage) elapsed() time.Duration { return s.clock.Now().Sub(epoch) }

func (s *stage) name(indexer int) string { return s.workload.Indexers[indexer].Name }
