//go:build peers

package load

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/store"
	"indexgate/internal/testkit/searchsim"
)

const (
	azureLatency = 50 * time.Millisecond
	// tickEvery is shorter than the default, so that ticks compete with the traffic.
	tickEvery = 10 * time.Second
	kills     = 4
	// patience is how long a trigger may be refused, or the queue fail to shrink, before the load is given up.
	patience = 2 * time.Minute
)

// figures is what one load measured.
type figures struct {
	intake, p50, p99            time.Duration
	memory, stored, largestItem int64
}

// traffic is one load on one deployment.
type traffic struct {
	testing.TB
	deployment
	ctx    context.Context
	giveUp context.CancelCauseFunc
	sim    *searchsim.Service
	// ahead is how far the service's clock has been moved on, so that runs end without a wait.
	ahead atomic.Int64

	mu        sync.Mutex
	latencies []time.Duration
	lastID    map[string]string // by indexer
}

// play sends the triggers, kills the function on the way, and fails unless every change becomes searchable.
func play(t testing.TB, deploy deploy, triggers, indexers int) figures {
	ctx, giveUp := context.WithCancelCause(t.Context())
	defer giveUp(nil)
	tr := &traffic{TB: t, ctx: ctx, giveUp: giveUp, lastID: map[string]string{}}
	tr.sim = searchsim.New(searchsim.Config{APIKey: adminKey, Latency: azureLatency, Now: func() time.Time {
		return time.Now().Add(time.Duration(tr.ahead.Load()))
	}})
	tr.ahead.Store(int64(time.Until(time.Now().Truncate(budget.Window).Add(budget.Window + 9*time.Hour))))
	for i := range indexers {
		tr.sim.AddIndexer(searchsim.Indexer{Name: tenant(i), Overhead: 2 * time.Second})
	}
	service := httptest.NewServer(tr.sim)
	t.Cleanup(service.Close)
	// With no settle time, triggers take the short path to Azure, which is the harder load.
	tr.deployment = deploy(t, []string{
		"AZURE_SEARCH_ENDPOINT=" + service.URL, "AZURE_SEARCH_API_KEY=" + adminKey, "INDEXGATE_TOKEN=" + token, "INDEXGATE_SETTLE=0",
	})

	began := time.Now()
	tr.send(triggers, indexers)
	tr.must(context.Cause(ctx))
	slices.Sort(tr.latencies)
	f := figures{intake: time.Since(began), p50: tr.latencies[triggers/2], p99: tr.latencies[triggers*99/100]}
	tr.drain()
	tr.verify(triggers)
	f.memory = tr.peakMemory()
	tr.must(tr.store().List(ctx, "", func(item store.Item) error {
		f.stored, f.largestItem = f.stored+int64(len(item.Data)), max(f.largestItem, int64(len(item.Data)))
		return nil
	}))
	return f
}

func tenant(i int) string { return fmt.Sprintf("tenant-%04d", i) }

func (tr *traffic) must(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

func (tr *traffic) send(triggers, indexers int) {
	var next atomic.Int64
	var senders sync.WaitGroup
	crashes, done := make(chan int, kills), make(chan struct{})
	for caller := range callers {
		senders.Go(func() {
			for n := int(next.Add(1)); n <= triggers && tr.ctx.Err() == nil; n = int(next.Add(1)) {
				if share := triggers / (kills + 1); n%share == 0 && n/share <= kills {
					crashes <- n/share - 1
				}
				chance := rand.New(rand.NewPCG(1, uint64(n)))
				request := api.TriggerRequest{Indexers: []string{tenant(chance.IntN(indexers))}, Priority: budget.Priority(chance.IntN(3) - 1)}
				tr.deliver(caller, request, fmt.Sprint(n))
			}
		})
	}
	go func() { senders.Wait(); close(done) }()
	var ticks sync.WaitGroup
	defer ticks.Wait()
	for ticker := time.Tick(tickEvery); ; {
		select {
		case n := <-crashes:
			tr.crash(n)
		case <-ticker:
			ticks.Go(tr.tick)
		case <-done:
			return
		}
	}
}

// deliver writes a change, and sends its trigger until that is accepted. The try that succeeds is timed.
func (tr *traffic) deliver(caller int, request api.TriggerRequest, key string) {
	tr.sim.AddChange(request.Indexers[0], 10*time.Millisecond, 1)
	first := time.Now()
	for retry := time.Tick(20 * time.Millisecond); tr.ctx.Err() == nil; <-retry {
		client := tr.client(caller)
		began := time.Now()
		accepted, err := client.Submit(tr.ctx, request, key)
		took := time.Since(began)
		if err == nil {
			tr.mu.Lock()
			tr.latencies, tr.lastID[accepted[0].Indexer] = append(tr.latencies, took), accepted[0].ID
			tr.mu.Unlock()
			return
		}
		if time.Since(first) > patience {
			tr.giveUp(fmt.Errorf("a trigger was refused for %v: %w", patience, err))
		}
	}
}

func (tr *traffic) drain() {
	tr.tickFast()
	fewest, shrank := math.MaxInt, time.Now()
	for poll := time.Tick(200 * time.Millisecond); ; <-poll {
		tr.ahead.Add(int64(10 * time.Minute))
		tr.tick()
		q, err := tr.client(0).Queue(tr.ctx)
		tr.must(err)
		switch open := len(q.Waiting) + len(q.Running); {
		case len(q.Failed) > 0:
			tr.Fatalf("triggers failed: %+v", q.Failed[0])
		case open == 0:
			return
		case open < fewest:
			fewest, shrank = open, time.Now()
		case time.Since(shrank) > patience:
			tr.Fatalf("the queue has not shrunk for %v: %d wait and %d run", patience, len(q.Waiting), len(q.Running))
		}
	}
}

func (tr *traffic) verify(triggers int) {
	for id := range searchsim.ChangeID(triggers) {
		if _, searchable := tr.sim.Searchable(id); !searchable {
			tr.Fatalf("change %d was accepted and never indexed", id)
		}
	}
	var ids []string
	for _, id := range tr.lastID {
		ids = append(ids, id)
	}
	found, err := tr.client(0).Find(tr.ctx, ids)
	tr.must(err)
	for _, trigger := range found {
		if trigger.State != api.Succeeded {
			tr.Fatalf("a trigger ended as %+v", trigger)
		}
	}
}
