package queue_test

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/clock"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/gate"
	"indexgate/internal/queue"
	"indexgate/internal/search"
	"indexgate/internal/store"
	"indexgate/internal/store/dynamo"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

// lateEvening is an hour before the refill, so that tests reach it in few ticks.
var lateEvening = time.Date(2027, 3, 1, 23, 0, 0, 0, time.UTC)

// rig is a queue on a simulated service and a virtual clock. Its helpers fail the test on any error.
type rig struct {
	*testing.T
	*queue.Queue
	clock   *clocktest.Virtual
	sim     *searchsim.Service
	service http.RoundTripper // the way to sim
	store   store.Store
	every   time.Duration // between ticks
	reports []tick.Report
	// These take effect at a restart. With no alarms, only ticks start held runs.
	settle             time.Duration
	alarms             *clocktest.Alarms
	endpoint, moveFrom string
	// clockError is how far the machine's clock is ahead, from the next restart.
	clockError time.Duration
}

func newRig(t *testing.T, config searchsim.Config, indexers ...string) *rig {
	t.Helper()
	r := &rig{T: t, clock: clocktest.NewVirtual(lateEvening), store: memstore.New(), every: time.Minute}
	config.Now = r.clock.Now
	r.sim = searchsim.New(config)
	r.service = r.sim
	for _, name := range indexers {
		r.sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: 10 * time.Second, FullPass: 5 * time.Minute, Documents: 80})
	}
	r.restart()
	return r
}

// wrongClock is a machine's clock that is ahead of the service's.
type wrongClock struct {
	clock.Clock
	ahead time.Duration
}

func (c wrongClock) Now() time.Time { return c.Clock.Now().Add(c.ahead) }

// restart replaces the queue with one that knows only what is stored.
func (r *rig) restart() {
	endpoint, err := search.ParseEndpoint(cmp.Or(r.endpoint, searchsim.Endpoint))
	r.must(err)
	client := search.New(search.Config{Endpoint: endpoint, Clock: wrongClock{r.clock, r.clockError}, Transport: r.service, Tries: 1})
	options := queue.Options{Store: r.store, Gate: gate.Gate{Search: client}, Clock: r.clock, TickEvery: r.every, Settle: r.settle, MoveFrom: r.moveFrom}
	if r.alarms != nil {
		options.Alarm = r.alarms.Set
	}
	r.Queue = queue.New(options)
}

// pass lets time go by, with alarms and no tick.
func (r *rig) pass(d time.Duration) {
	r.Helper()
	if r.alarms == nil {
		r.clock.Advance(d)
		return
	}
	r.alarms.Advance(d, func(indexers []string) {
		var err error
		r.call(func(ctx context.Context) { err = r.Wake(ctx, indexers) })
		r.must(err)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// call keeps the machine's speed out of work, unless the store is across a network, which needs the real clock.
func (r *rig) call(work func(context.Context)) {
	if _, remote := r.store.(*dynamo.Store); remote {
		work(r.Context())
	} else {
		clocktest.Unhurried(r.T, work)
	}
}

func (r *rig) try(req queue.Request) (triggers []api.Trigger, err error) {
	r.call(func(ctx context.Context) { triggers, err = r.Submit(ctx, req) })
	return triggers, err
}

func (r *rig) submit(indexer string, req queue.Request) string {
	r.Helper()
	req.Patterns = []string{indexer}
	triggers, err := r.try(req)
	r.must(err)
	return triggers[0].ID
}

func (r *rig) trigger(indexer string) string {
	r.Helper()
	return r.submit(indexer, queue.Request{})
}

func (r *rig) ticks(n int) {
	r.Helper()
	for range n {
		r.pass(r.every)
		var report tick.Report
		var err error
		r.call(func(ctx context.Context) { report, err = r.Tick(ctx) })
		r.must(err)
		r.reports = append(r.reports, report)
	}
}

func (r *rig) pause(paused bool) {
	r.Helper()
	r.must(r.SetPaused(r.Context(), paused))
}

func (r *rig) cancel(id string) {
	r.Helper()
	_, err := r.Cancel(r.Context(), id)
	r.must(err)
}

// expect checks a trigger's state, and that its reason has the given words.
func (r *rig) expect(id string, state api.State, why string) api.Trigger {
	r.Helper()
	triggers, err := r.Find(r.Context(), []string{id})
	r.must(err)
	if got := triggers[0]; got.State != state || !strings.Contains(got.Why, why) {
		r.Fatalf("%s is %s (%s); want %s (%s)", id, got.State, got.Why, state, why)
	}
	return triggers[0]
}

func (r *rig) expectRuns(indexer string, runs, resets int) {
	r.Helper()
	if gotRuns, gotResets := len(r.sim.RunsOf(indexer)), len(r.sim.Resets(indexer)); gotRuns != runs || gotResets != resets {
		r.Fatalf("%s had %d runs and %d resets, want %d and %d", indexer, gotRuns, gotResets, runs, resets)
	}
}

func (r *rig) overview() api.Queue {
	r.Helper()
	o, err := r.Overview(r.Context())
	r.must(err)
	return o.Queue
}

func (r *rig) storedBytes(indexer string) int {
	r.Helper()
	item, err := r.store.Get(r.Context(), "indexer/"+indexer)
	r.must(err)
	return len(item.Data)
}

// overwrite stores data as another program would.
func (r *rig) overwrite(key string, data []byte) {
	r.Helper()
	item, err := r.store.Get(r.Context(), key)
	r.must(err)
	_, err = r.store.Put(r.Context(), store.Item{Key: key, Version: item.Version, Data: data})
	r.must(err)
}
