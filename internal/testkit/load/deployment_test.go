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
	"indexgate/internal/testkit/peers"
	"indexgate/internal/web"
)

const (
	adminKey = "the-admin-key-of-the-service"
	token    = "the-token-that-opens-everything"
	callers  = 16
)

// deployment is the function, in one of its two forms.
type deployment interface {
	// client is for the given caller, and good until the next crash.
	client(caller int) *api.Client
	// crash kills a process, and has another take its place.
	crash(n int)
	// tick has the function tick; hurry, as fast as it can from then on.
	tick()
	hurry()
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

type local struct {
	testing.TB
	binary, data string
	env          []string
	peak         int64

	mu      sync.Mutex
	process *peers.Local
	current *api.Client
}

func deployLocal(t testing.TB, env []string) deployment {
	l := &local{TB: t, binary: peers.Build(t, "./functions/local"), data: filepath.Join(t.TempDir(), "queue.db")}
	l.env = slices.Concat(env, []string{"INDEXGATE_DATA=" + l.data})
	l.restart(tickEvery)
	return l
}

func (l *local) restart(tick time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.process != nil {
		l.peak = l.peakMemory()
		l.process.Crash()
	}
	l.process = peers.StartLocal(l, l.binary, slices.Concat(l.env, []string{fmt.Sprintf("INDEXGATE_TICK=%dms", tick.Milliseconds())})...)
	l.current = newClient(l, l.process.URL, nil)
}

func (l *local) client(int) *api.Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

func (l *local) crash(int) { l.restart(tickEvery) }

func (l *local) tick() {} // It does so by itself.

func (l *local) hurry() { l.restart(100 * time.Millisecond) }

func (l *local) peakMemory() int64 { return max(l.peak, l.process.PeakMemory(l)) }

func (l *local) store() store.Store {
	l.process.Stop()
	store, err := bolt.Open(l.data)
	if err != nil {
		l.Fatal(err)
	}
	l.Cleanup(func() { _ = store.Close() })
	return store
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
	table := dynamo.NewTable(t)
	l := &lambdas{TB: t, table: dynamo.Store(table)}
	for range handlers + 1 {
		instance := peers.StartLambda(t, slices.Concat(env, dynamo.Env(table)), binary)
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

func (l *lambdas) hurry() {}

func (l *lambdas) peakMemory() (peak int64) {
	for _, instance := range l.instances {
		peak = max(peak, instance.PeakMemory(l))
	}
	return peak
}

func (l *lambdas) store() store.Store { return l.table }
