package storetest

import (
	"testing"
	"time"

	"indexgate/internal/gate"
	"indexgate/internal/queue"
	"indexgate/internal/search"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

// triggerAppliesOnce loses the reply to the write that makes an indexer's record, and to one that changes it.
func triggerAppliesOnce(t *testing.T, s Subject) {
	clk := clocktest.NewVirtual(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC))
	sim := searchsim.New(searchsim.Config{Now: clk.Now})
	sim.AddIndexer(searchsim.Indexer{Name: "docs"})
	sim.Spend(24 * time.Hour) // so that the triggers stay where they can be counted
	endpoint, err := search.ParseEndpoint(searchsim.Endpoint)
	wantError(t, "parse the endpoint", err, nil)
	client := search.New(search.Config{Endpoint: endpoint, Credential: search.Key("key"), Clock: clk, Transport: sim})
	q := queue.New(queue.Options{Store: s, Gate: gate.Gate{Search: client}, Clock: clk})

	for want := 1; want <= 2; want++ {
		s.LoseReply()
		_, err := q.Submit(t.Context(), queue.Request{Patterns: []string{"docs"}})
		wantError(t, "submit", err, nil)
		report, err := q.Tick(t.Context())
		wantError(t, "tick", err, nil)
		if report.WaitingTriggers != want {
			t.Fatalf("%d triggers wait, want %d", report.WaitingTriggers, want)
		}
	}
}
