package gate_test

import (
	"context"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/search"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

// service is a gate on a simulated service, at 10:00 UTC on a virtual clock.
type service struct {
	*testing.T
	gate.Gate
	sim   *searchsim.Service
	clock *clocktest.Virtual
}

// newService gives each named indexer a history of ten-minute runs, and ten minutes of work.
func newService(t *testing.T, config searchsim.Config, names ...string) service {
	t.Helper()
	clk := clocktest.NewVirtual(time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC))
	config.Now = clk.Now
	sim := searchsim.New(config)
	for _, name := range names {
		sim.AddIndexer(searchsim.Indexer{Name: name})
		sim.SeedHistory(name, searchsim.Past{Ago: 20 * time.Hour, Duration: 10 * time.Minute, Documents: 5})
		sim.AddChange(name, 10*time.Minute, 5)
	}
	endpoint, err := search.ParseEndpoint(searchsim.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return service{t, gate.Gate{Search: search.New(search.Config{Endpoint: endpoint, Clock: clk, Transport: sim, Tries: 1})}, sim, clk}
}

func (s service) decide(request gate.Request) gate.Assessment {
	s.Helper()
	verdict, err := s.Decide(s.Context(), request)
	if err != nil {
		s.Fatal(err)
	}
	return verdict
}

func (s service) refresh(ctx context.Context) (budget.Watch, error) {
	stats, err := s.Search.Stats(ctx)
	return budget.Watch{}.Observe(stats.Budget, budget.OwnRuns{}), err
}
