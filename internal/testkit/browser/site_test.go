//go:build peers

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/web"
)

const (
	token     = "the-token-that-opens-everything"
	readToken = "the-token-that-only-reads"
	adminKey  = "the-admin-key-of-the-service"
)

// host starts the function, and returns its address, the way to reach it, and how to wait for its next tick.
type host func(t *testing.T, env []string) (address string, transport http.RoundTripper, tick func())

func localHost(t *testing.T) host {
	const tickEvery = 100 * time.Millisecond
	binary := peers.Build(t, "./functions/local")
	return func(t *testing.T, env []string) (string, http.RoundTripper, func()) {
		env = append(env, "INDEXGATE_DATA="+filepath.Join(t.TempDir(), "queue.db"), "INDEXGATE_TICK="+tickEvery.String())
		return peers.StartLocal(t, binary, env...).URL, http.DefaultTransport, func() { time.Sleep(tickEvery) }
	}
}

func lambdaHost(t *testing.T) host {
	binary, dynamo := peers.BuildLambda(t), peers.StartDynamo(t)
	return func(t *testing.T, env []string) (string, http.RoundTripper, func()) {
		lambda := peers.StartLambda(t, append(env, dynamo.Env(dynamo.NewTable(t))...), binary)
		return peers.FunctionURL, lambda, func() { lambda.Tick(t) }
	}
}

// site is a function and its simulated service, behind a proxy on loopback, with a browser of its own.
type site struct {
	browser
	sim    *searchsim.Service
	clock  *clocktest.Virtual
	url    string
	client *api.Client
	tick   func()
	// cutOff makes the proxy answer in the function's place.
	cutOff atomic.Bool
}

// newSite has the indexers docs, tenant-1 and tenant-2. Its service's time is so long after a refill.
func newSite(t *testing.T, start host, timeOfDay time.Duration) *site {
	s := &site{clock: clocktest.NewVirtual(clocktest.Morning().Truncate(24 * time.Hour).Add(timeOfDay))}
	s.sim = searchsim.New(searchsim.Config{Now: s.clock.Now, APIKey: adminKey})
	for _, name := range []string{"docs", "tenant-1", "tenant-2"} {
		s.sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: 20 * time.Second})
	}
	service := httptest.NewServer(s.sim)
	t.Cleanup(service.Close)
	address, transport, tick := start(t, []string{
		"AZURE_SEARCH_ENDPOINT=" + service.URL, "AZURE_SEARCH_API_KEY=" + adminKey,
		"INDEXGATE_TOKEN=" + token, "INDEXGATE_READ_TOKEN=" + readToken, "INDEXGATE_SETTLE=0",
	})
	s.browser, s.tick = newBrowser(t), tick

	target, err := url.Parse(address)
	s.must(err)
	proxy := &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.cutOff.Load() {
			http.Error(w, "no backend", http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s.url = front.URL
	s.client, err = api.NewClient(address, token, web.Config{Transport: transport})
	s.must(err)
	s.untilState(health.OK)
	return s
}

func (s *site) queue() api.Queue {
	s.Helper()
	q, err := s.client.Queue(s.ctx)
	s.must(err)
	return q
}

// until lets ticks pass, each with a step of the service's clock, until the queue is as wanted.
func (s *site) until(step time.Duration, wanted func(api.Queue) bool) {
	s.Helper()
	const mostTicks = 600
	for range mostTicks {
		if s.tick(); wanted(s.queue()) {
			return
		}
		s.clock.Advance(step)
	}
	s.Fatalf("the queue never got there: %.3000s", fmt.Sprintf("%+v", s.queue().Health))
}

func (s *site) untilState(state health.State) {
	s.Helper()
	s.until(5*time.Second, func(q api.Queue) bool { return q.Health.State == state })
}

func (s *site) trigger(patterns ...string) {
	s.Helper()
	_, err := s.client.Submit(s.ctx, api.TriggerRequest{Indexers: patterns, Awaited: true}, "")
	s.must(err)
}

// fail has every try at the indexer's next run end with the message, and triggers it.
func (s *site) fail(indexer, message string) {
	const tries = 4
	s.Helper()
	s.sim.Script(indexer, slices.Repeat([]searchsim.Outcome{{Duration: time.Second, Message: message}}, tries)...)
	s.trigger(indexer)
}

func (s *site) untilFailed(indexers int) {
	s.Helper()
	s.until(10*time.Second, func(q api.Queue) bool { return len(q.Failed) == indexers })
}
