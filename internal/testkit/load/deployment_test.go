//go:build peers

package load

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/store"
	"indexgate/internal/store/bolt"
	"indexgate/internal/store/table"
	"indexgate/internal/testkit/azurite"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/web"
)

const (
	adminKey = "the-admin-key-of-the-service"
	token    = "the-token-that-opens-everything"
	callers  = 16
)

// deployment is the function, on one of its hosts.
type deployment interface {
	// client is for the given caller, and good until the next crash.
	client(caller int) *api.Client
	// crash kills a process, and has another take its place.
	crash(n int)
	// tick has the function tick, if it does not do so by itself.
	tick()
	// tickFast has a function that ticks by itself do so as fast as it can from then on.
	tickFast()
	peakMemory() int64
	// store stops the function and opens what it stored.
	store() store.Store
}

type deploy func(t testing.TB, env []string) deployment

func newClient(t testing.TB, url string, transport http.RoundTripper) *api.Client {
	client, err := api.NewClient(url, token, web.Config{Tries: 1, Transport: transport})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// replica is a long-lived host's process, which ticks by itself.
type replica struct {
	testing.TB
	binary string
	env    []string
	peak   int64

	mu      sync.Mutex
	process *peers.Local
	client  *api.Client
}

func (r *replica) restart(tick time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		r.peak = max(r.peak, r.process.PeakMemory(r))
		r.process.Crash()
	}
	r.process = peers.StartLocal(r, r.binary, slices.Concat(r.env, []string{fmt.Sprintf("INDEXGATE_TICK=%dms", tick.Milliseconds())})...)
	r.client = newClient(r, r.process.URL, nil)
}

// replicas is one or more such processes that share a store.
type replicas struct {
	all  []*replica
	open func() store.Store
}

func startReplicas(t testing.TB, count int, program string, env []string, open func() store.Store) replicas {
	binary, rs := peers.Build(t, program), replicas{open: open}
	for i := range count {
		rs.all = append(rs.all, &replica{TB: t, binary: binary, env: env})
		rs.all[i].restart(tickEvery)
	}
	return rs
}

func deployLocal(t testing.TB, env []string) deployment {
	data := filepath.Join(t.TempDir(), "queue.db")
	return startReplicas(t, 1, "./functions/local", append(env, "INDEXGATE_DATA="+data), func() store.Store {
		store, err := bolt.Open(data)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = store.Close() })
		return store
	})
}

// deployAzure runs two replicas throughout, as a rollout does for a while.
func deployAzure(t testing.TB, env []string) deployment {
	storage := azurite.Start(t)
	return startReplicas(t, 2, "./functions/azure", append(env, storage.Env()), func() store.Store {
		store, err := table.Open(t.Context(), storage.Tables, "indexgate")
		if err != nil {
			t.Fatal(err)
		}
		return store
	})
}

func (rs replicas) client(caller int) *api.Client {
	r := rs.all[caller%len(rs.all)]
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.client
}

func (rs replicas) crash(n int) { rs.all[n%len(rs.all)].restart(tickEvery) }

func (rs replicas) tick() {}

// tickFast speeds up one replica alone. Two whose ticks outlast their interval would keep taking each other's lease.
func (rs replicas) tickFast() { rs.all[0].restart(100 * time.Millisecond) }

func (rs replicas) peakMemory() (peak int64) {
	for _, r := range rs.all {
		peak = max(peak, r.peak, r.process.PeakMemory(r))
	}
	return peak
}

func (rs replicas) store() store.Store {
	for _, r := range rs.all {
		r.process.Stop()
	}
	return rs.open()
}

// lambdas is several instances that share one table. The last only ticks.
type lambdas struct {
	testing.TB
	instances []*peers.Lambda
	clients   []*api.Client
	table     store.Store
}

const handlers = 4

func deployLambdas(t testing.TB, env []string) deployment {
	binary, dynamo := peers.BuildLambda(t), peers.StartDynamo(t)
	name := dynamo.NewTable(t)
	l := &lambdas{TB: t, table: dynamo.Store(name)}
	for range handlers + 1 {
		instance := peers.StartLambda(t, slices.Concat(env, dynamo.Env(name)), binary)
		instance.Tick(t)
		l.instances, l.clients = append(l.instances, instance), append(l.clients, newClient(t, peers.FunctionURL, instance))
	}
	return l
}

func (l *lambdas) client(caller int) *api.Client { return l.clients[caller%handlers] }

// crash begins with the instance that ticks.
func (l *lambdas) crash(n int) { l.instances[(handlers+n)%len(l.instances)].Crash(l) }

func (l *lambdas) tick() {
	if _, err := l.instances[handlers].Invoke(l.Context(), []byte(peers.TickEvent)); err != nil {
		l.Logf("a tick failed, as one that is killed must: %.200v", err)
	}
}

func (l *lambdas) tickFast() {}

func (l *lambdas) peakMemory() (peak int64) {
	for _, instance := range l.instances {
		peak = max(peak, instance.PeakMemory(l))
	}
	return peak
}

func (l *lambdas) store() store.Store { return l.table }
