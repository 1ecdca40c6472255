//go:build peers

package bench

import (
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"indexgate/internal/function"
	"indexgate/internal/store"
	"indexgate/internal/store/bolt"
	"indexgate/internal/testkit/azurite"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// distant is a service 50 ms away that throttles as Azure does.
var distant = searchsim.Config{Latency: 50 * time.Millisecond, ThrottleStats: true}

// arrivals notes when each request of a kind reaches the service.
func (s service) arrivals(kind searchsim.Kind) (soFar func() []time.Time) {
	var mu sync.Mutex
	var at []time.Time
	s.Intercept(func(r searchsim.Request) *searchsim.Fault {
		mu.Lock()
		defer mu.Unlock()
		if r.Kind == kind {
			at = append(at, time.Now())
		}
		return nil
	})
	return func() []time.Time {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(at)
	}
}

// BenchmarkTriggerToRun times the way from a trigger to its run's request, with budget to spare.
func BenchmarkTriggerToRun(b *testing.B) {
	binary := peers.Build(b, "./functions/local")
	for _, fleet := range []int{3, 3000} {
		b.Run(fmt.Sprintf("fleet=%d", fleet), func(b *testing.B) {
			var delays times
			for b.Loop() {
				s := newService(b, fleet, time.Minute, distant)
				requested := s.arrivals(searchsim.KindRun)
				f := startLocal(b, binary, s)
				for i := range min(fleet, 10) {
					sent := time.Now()
					f.trigger(b, tenant(i))
					runs := requested()
					if len(runs) != i+1 {
						b.Fatalf("%d triggers were answered, and %d runs requested", i+1, len(runs))
					}
					delays = append(delays, runs[i].Sub(sent))
				}
			}
			report(b, delays.medianMs(), "ms")
			atMost(b, 1000, delays.worstMs(), "worst-ms")
		})
	}
}

// BenchmarkEventsQueue times how fast the function for Azure takes a backlog of blob events from Azurite.
func BenchmarkEventsQueue(b *testing.B) {
	const fleet, events, queue = 100, 1000, "blob-events"
	binary := peers.Build(b, "./functions/azure")
	backlog := make([]string, events)
	for i := range backlog {
		backlog[i] = azurite.BlobCreated(tenant(i%fleet), fmt.Sprint(i, ".pdf"))
	}
	for b.Loop() {
		s, storage := newService(b, fleet, time.Minute, plain), azurite.Start(b)
		storage.Send(b, queue, backlog...)
		began := time.Now()
		start(b, binary, s, storage.Env(), "INDEXGATE_EVENTS_QUEUE="+queue)
		for poll := time.Tick(50 * time.Millisecond); storage.Count(b, queue) > 0; <-poll {
			if time.Since(began) > 2*time.Minute {
				b.Fatal("the backlog was not taken")
			}
		}
		report(b, events/time.Since(began).Seconds(), "events/s")
	}
}

// BenchmarkTriggerBurst counts the reads of the budget while 16 callers trigger 500 idle indexers.
func BenchmarkTriggerBurst(b *testing.B) {
	const fleet = 500
	binary := peers.Build(b, "./functions/local")
	for b.Loop() {
		s := newService(b, fleet, time.Minute, distant)
		read := s.arrivals(searchsim.KindStats)
		f := startLocal(b, binary, s)
		var burst errgroup.Group
		burst.SetLimit(callers)
		began := time.Now()
		for i := range fleet {
			burst.Go(func() error {
				_, err := f.send(b, "POST /triggers", indexers(tenant(i)))
				return err
			})
		}
		if err := burst.Wait(); err != nil {
			b.Fatal(err)
		}
		report(b, fleet/time.Since(began).Seconds(), "triggers/s")
		report(b, float64(s.Requests()[searchsim.KindRun]), "runs")
		atMost(b, fleet/10, float64(len(read())), "budget-reads")
		atMost(b, 3, float64(busiestSecond(read())), "reads-in-busiest-second")
	}
}

// busiestSecond is the most of the moments, which are in order, that fall within any one second.
func busiestSecond(moments []time.Time) (most int) {
	first := 0
	for last, at := range moments {
		for at.Sub(moments[first]) >= time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

// BenchmarkTriggerCost counts what one trigger costs while the rest of the fleet is in the queue.
// The function runs in this process, since only there can the store's reads be counted.
func BenchmarkTriggerCost(b *testing.B) {
	for b.Loop() {
		smallRequests, smallReads := triggerCost(b, 3)
		requests, reads := triggerCost(b, 3000)
		report(b, smallRequests, "requests-at-3")
		report(b, smallReads, "store-reads-at-3")
		atMost(b, smallRequests, requests, "requests-at-3000")
		atMost(b, smallReads, reads, "store-reads-at-3000")
	}
}

func triggerCost(b *testing.B, fleet int) (requests, reads float64) {
	b.Helper()
	const newcomer = "newcomer"
	s := newService(b, fleet-1, 5*time.Second, searchsim.Config{})
	bolt, err := bolt.Open(filepath.Join(b.TempDir(), "indexgate.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer bolt.Close()
	store := &countingStore{Store: bolt}

	env := map[string]string{"AZURE_SEARCH_ENDPOINT": s.url, "AZURE_SEARCH_API_KEY": adminKey, "INDEXGATE_TOKEN": token, "INDEXGATE_SETTLE": "0"}
	settings, err := function.ReadSettings(func(name string) string { return env[name] })
	if err != nil {
		b.Fatal(err)
	}
	inProcess, err := function.New(settings, function.Options{Store: store})
	if err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(inProcess.Handler())
	defer server.Close()
	f := functionURL(server.URL)
	// The rest stay waiting, since no tick runs. With them all in flight, the policy would pace the newcomer.
	f.trigger(b, tenant(0))
	f.must(b, "POST /queue/pause", "")
	f.trigger(b, "tenant-*")
	f.must(b, "POST /queue/resume", "")

	s.AddIndexer(searchsim.Indexer{Name: newcomer, Overhead: time.Minute})
	store.reads.Store(0)
	requests = float64(s.requestsOf(func() { f.trigger(b, newcomer) }))
	if !s.Busy(newcomer) {
		b.Fatalf("with %d indexers the trigger started no run", fleet)
	}
	return requests, float64(store.reads.Load())
}

// countingStore counts each item that is read.
type countingStore struct {
	store.Store
	reads atomic.Int64
}

func (s *countingStore) Get(ctx context.Context, key string) (store.Item, error) {
	s.reads.Add(1)
	return s.Store.Get(ctx, key)
}

func (s *countingStore) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	return s.Store.List(ctx, prefix, func(item store.Item) error {
		s.reads.Add(1)
		return visit(item)
	})
}
