package soak

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"indexgate/internal/run"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const (
	adminKey = "the-admin-key-of-the-service"
	token    = "the-token-of-the-function-0123456789"

	// Traffic and faults last from evening until after the refill. Then everything must come to an end.
	evening  = 21 * time.Hour
	stormFor = 4*time.Hour + 30*time.Minute
	drainFor = 8 * 24 * time.Hour

	firstTenants = 5
)

// world is one seed's run. It must be made inside a synctest bubble.
type world struct {
	t *testing.T
	// baton is held by whoever is not asleep, and every sleep has a random length in nanoseconds. So
	// goroutines run one at a time, in an order that only the seed decides.
	baton  sync.Mutex
	actors sync.WaitGroup
	chance *rand.Rand

	config           searchsim.Config
	sim              *searchsim.Service
	settle, dailyCap time.Duration
	// polled gets no triggers but its timer's.
	polled      *tenant
	service     tenant
	wrongDateAt time.Time
	lockouts    []time.Time // when each was first seen
	soundTicks  []time.Time // when each tick began that no fault struck
	// pausedAt is when the queue's pause was acknowledged, and cappedAt when the cap was seen spent; zero while not.
	pausedAt, cappedAt time.Time
	// operating counts the operators who have yet to undo what they did.
	operating int
	store     *memstore.Store
	tenants   []*tenant
	idle      []*instance
	observer  *instance
	faultRate float64
	calmAt    time.Time
	spentAt   time.Time // when the quota was seen spent; zero while it is not

	senders  int // still delivering
	open     []*promise
	totals   totals
	story    bytes.Buffer // what happened, and the function's log
	breaches []string

	read       int // of the story, by the observer
	observedAt time.Time
}

// tenant is an indexer, and what the world has done to it.
type tenant struct {
	name    string
	deleted bool
	// doomed means that one of its runs is scripted to fail for good.
	doomed bool
	// asked counts the requests that may have become triggers, and resets those that asked for a reset.
	asked, resets int
	// lateResets counts the resets that a stalled process sent, each of which may be one too many.
	lateResets int
	// excuses holds, by the moment at which a run was asked for, why the design allows that run as an extra one.
	excuses map[time.Time]string
	// unanswered is when a POST last got no answer while runs are slow to show.
	unanswered time.Time
	pausedAt   time.Time // by a rule
	misledAt   time.Time // when a reply about it was last wrong
	changes    []*change
}

// totals counts what happened, under headings such as "fault: stall".
type totals map[string]int

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, chance: rand.New(rand.NewPCG(seed, 0)), store: memstore.New(), totals: totals{}}
	time.Sleep(evening)
	w.calmAt = time.Now().Add(stormFor)
	w.faultRate = w.pick(0, 0.01, 0.03, 0.08)
	w.config = searchsim.Config{
		APIKey: adminKey, Quota: w.pick(6*time.Hour, 24*time.Hour, 48*time.Hour),
		UsedOmitsInFlight: w.odds(0.3), UsedLag: w.pick(0, 0, 2*time.Minute, 10*time.Minute), NegativeRemaining: w.odds(0.5),
		RefillDelay: w.pick(0, 3*time.Minute, 40*time.Minute), WindowTurnsBeforeRefill: w.odds(0.5),
		CutShowsSuccess: w.odds(0.5), QuotaMessage: w.pick("", "Try again later.", "The execution time quota has been reached."),
		StartDelay: w.pick(searchsim.Immediately, 4*time.Second), ShowDelay: w.pick(0, 3*time.Second, 150*time.Second),
		SecondPost:    w.pick(searchsim.SecondPostRefused, searchsim.SecondPostMerged, searchsim.SecondPostRunsAgain),
		MaxConcurrent: w.pick(0, 0, 4), InProgressOnlyInLastResult: w.odds(0.5), PageSize: 2, MaxPageSize: 3, ThrottleStats: true,
		LookBack: w.pick(0, searchsim.LookBack), BlobTrackingStates: w.odds(0.5), RemainingOmitted: w.odds(0.1),
	}
	w.settle, w.dailyCap = w.pick(0, run.DefaultSettle), w.pick(0, 0, 0, w.config.Quota-30*time.Minute)
	w.sim = searchsim.New(w.config)
	w.polled = &tenant{name: "polled", excuses: map[time.Time]string{}}
	w.sim.AddIndexer(searchsim.Indexer{Name: w.polled.name, Overhead: 5 * time.Second})
	w.sim.Spend(w.config.Quota - w.between(90*time.Minute, 5*time.Hour))
	for range firstTenants {
		w.addTenant()
	}
	w.observer = w.newInstance()
	w.observer.flawless = true
	return w
}

func (w *world) addTenant() {
	t := &tenant{name: fmt.Sprintf("tenant-%d", len(w.tenants)), excuses: map[time.Time]string{}}
	w.sim.AddIndexer(searchsim.Indexer{Name: t.name, Overhead: w.between(2*time.Second, 20*time.Second), FullPass: w.between(time.Minute, 10*time.Minute), Documents: 50})
	w.tenants = append(w.tenants, t)
}

// play runs the storm, waits for every trigger to end, and checks what is left to check.
func (w *world) play() {
	w.baton.Lock()
	w.scheduleTraffic()
	w.scheduleOperators()
	for quiet := 0; quiet < 5 && len(w.breaches) == 0; {
		w.sleep(w.between(59*time.Second, 61*time.Second))
		if time.Since(w.calmAt) > 15*time.Minute { // what is left waits for hours, and sparse ticks get there sooner
			w.sleep(14 * time.Minute)
		}
		w.after(0, w.tick)
		if w.odds(w.faultRate) { // the scheduler delivers at least once
			w.after(w.between(0, time.Second), w.tick)
		}
		w.observe()
		if quiet++; time.Now().Before(w.calmAt) || w.senders+w.operating > 0 || !w.drained() {
			quiet = 0
		}
		if time.Since(w.calmAt) > drainFor {
			w.breach(neverLost, "%d triggers are still open days later: %+v", len(w.open), w.queue())
		}
	}
	w.baton.Unlock()
	w.actors.Wait()
	if len(w.breaches) == 0 {
		w.audit()
	}
}

// after runs act on its own goroutine, once d has passed.
func (w *world) after(d time.Duration, act func()) {
	d += w.between(1, time.Millisecond)
	w.actors.Go(func() {
		time.Sleep(d)
		w.baton.Lock()
		defer w.baton.Unlock()
		act()
	})
}

func (w *world) sleep(d time.Duration) { _ = w.sleepUntilDone(context.Background(), d) }

func (w *world) sleepUntilDone(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d + w.between(1, time.Microsecond))
	defer timer.Stop()
	w.baton.Unlock()
	defer w.baton.Lock()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *world) odds(p float64) bool { return w.chance.Float64() < p }

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.chance.Int64N(int64(most-least)))
}

func (w *world) pick[T any](choices ...T) T { return choices[w.chance.IntN(len(choices))] }

func (w *world) tell(format string, args ...any) {
	fmt.Fprintf(&w.story, "%s %s\n", time.Now().UTC().Format("02 15:04:05.000000000"), fmt.Sprintf(format, args...))
}
