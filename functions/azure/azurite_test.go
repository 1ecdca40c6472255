//go:build peers

package main

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function/host"
	"indexgate/internal/store/table"
	"indexgate/internal/testkit/azurite"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/web"
)

const (
	eventsQueue = "blob-events"
	// patience bounds a test that would otherwise hang. It measures nothing.
	patience = 4 * time.Minute
)

// site is a simulated search service and a storage account, which outlast the replicas that use them.
type site struct {
	*testing.T
	ctx     context.Context
	binary  string
	storage *azurite.Azurite
	sim     *searchsim.Service
	// ahead is how far the service's clock has been moved on.
	ahead atomic.Int64
	env   []string
}

func newSite(t *testing.T, binary string) *site {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	s, now := &site{T: t, ctx: ctx, binary: binary, storage: azurite.Start(t)}, clocktest.FromMorning()
	s.sim = searchsim.New(searchsim.Config{APIKey: apiKey, StartDelay: searchsim.Immediately, Now: func() time.Time {
		return now().Add(time.Duration(s.ahead.Load()))
	}})
	for _, name := range []string{"docs", "faq"} {
		s.sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: 20 * time.Millisecond}) // Each reads the container of its own name.
	}
	service := httptest.NewServer(s.sim)
	t.Cleanup(service.Close)
	s.env = []string{
		"AZURE_SEARCH_ENDPOINT=" + service.URL, "AZURE_SEARCH_API_KEY=" + apiKey, "INDEXGATE_TOKEN=" + token,
		s.storage.Env(), "INDEXGATE_EVENTS_QUEUE=" + eventsQueue, "INDEXGATE_TICK=100ms", "INDEXGATE_SETTLE=1s",
	}
	s.storage.Send(t, eventsQueue)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) start(env ...string) (*peers.Local, *api.Client) {
	s.Helper()
	replica := peers.StartLocal(s, s.binary, slices.Concat(s.env, env)...)
	client, err := api.NewClient(replica.URL, token, web.Config{Tries: 1})
	s.must(err)
	return replica, client
}

// until polls another process, which shares no clock with the test.
func (s *site) until(what string, done func() bool) {
	s.Helper()
	for poll := time.Tick(20 * time.Millisecond); !done(); <-poll {
		if s.ctx.Err() != nil {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestTheBinaryOnAzurite(t *testing.T) {
	binary := peers.Build(t, "./functions/azure")
	for name, test := range map[string]func(*site){
		"a queued event outlasts a spent quota and a kill": eventOutlastsQuotaAndKill,
		"another service's table is refused":               refusesAnotherService,
		"a new replica leaves the lease alone":             newReplicaLeavesLease,
	} {
		t.Run(name, func(t *testing.T) { test(newSite(t, binary)) })
	}
}

func eventOutlastsQuotaAndKill(s *site) {
	s.sim.Spend(24 * time.Hour)
	first, client := s.start()
	changes := []searchsim.ChangeID{s.sim.AddChange("docs", time.Millisecond, 1)}
	s.storage.Send(s, eventsQueue, "not an event", azurite.BlobCreated("docs", "a.pdf"))
	s.until("the messages are taken", func() bool { return s.storage.Count(s, eventsQueue) == 0 })
	s.until("the trigger waits for the budget", func() bool {
		q, err := client.Queue(s.ctx)
		s.must(err)
		return len(q.Waiting) == 1 && q.Waiting[0].Hold == api.HoldBudget
	})
	first.Crash()

	// This event comes while the function is down, and two replicas then start, as in a rollout.
	changes = append(changes, s.sim.AddChange("faq", time.Millisecond, 1))
	s.storage.Send(s, eventsQueue, azurite.BlobCreated("faq", "b.pdf"))
	second, _ := s.start()
	third, client := s.start()
	s.until("the second event is taken", func() bool { return s.storage.Count(s, eventsQueue) == 0 })
	if runs := s.sim.Runs(); len(runs) > 0 {
		s.Fatalf("runs went into the spent quota: %+v", runs)
	}

	s.ahead.Add(int64(15 * time.Hour))
	s.until("the queue is empty", func() bool {
		q, err := client.Queue(s.ctx)
		if s.must(err); len(q.Failed) > 0 {
			s.Fatalf("a trigger failed: %+v", q.Failed)
		}
		return len(q.Waiting)+len(q.Running) == 0
	})
	for _, change := range changes {
		if _, ok := s.sim.Searchable(change); !ok {
			s.Errorf("change %d was never indexed", change)
		}
	}
	if runs := s.sim.Runs(); len(runs) != len(changes) {
		s.Errorf("the runs are %+v, want one for each indexer", runs)
	}
	if poison := s.storage.Peek(s, eventsQueue+"-poison"); !slices.Equal(poison, []string{"not an event"}) {
		s.Errorf("the poison queue holds %q", poison)
	}
	second.Stop()
	third.Stop()
	for _, replica := range []*peers.Local{second, third} {
		if log := replica.Output(); !strings.HasSuffix(log, `"msg":"stopped"}`+"\n") || strings.Contains(log, "AccountKey") {
			s.Errorf("a replica logged:\n%s", log)
		}
	}
}

func newReplicaLeavesLease(s *site) {
	s.sim.Inject(searchsim.Fault{Kind: searchsim.KindStats, Hang: true})
	s.start("INDEXGATE_TICK=1h")
	s.until("a tick holds the lease", func() bool { return s.sim.Requests()[searchsim.KindStats] > 0 })

	state, err := table.Open(s.ctx, s.storage.Tables, tableName)
	s.must(err)
	type lease struct {
		Holder string
		Missed int
	}
	read := func() lease {
		var service struct{ Lease lease }
		item, err := state.Get(s.ctx, "service")
		s.must(err)
		s.must(json.Unmarshal(item.Data, &service))
		return service.Lease
	}
	before := read()
	s.start("INDEXGATE_TICK=1h")
	s.until("the new replica has ticked", func() bool { return read() != before })
	if after := read(); after.Holder != before.Holder {
		s.Errorf("the lease went from %+v to %+v", before, after)
	}
}

func refusesAnotherService(s *site) {
	first, _ := s.start()
	first.Stop()
	cmd := exec.CommandContext(s.ctx, s.binary)
	cmd.Env = slices.Concat(s.env, []string{"INDEXGATE_LISTEN=127.0.0.1:0", "AZURE_SEARCH_ENDPOINT=http://" + peers.FreeAddress(s)})
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != host.ExitBadInput || !strings.Contains(string(out), "INDEXGATE_MOVE_FROM") {
		s.Errorf("%s: %s", cmd.ProcessState, out)
	}
}
