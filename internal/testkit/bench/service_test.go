//go:build peers

package bench

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

const (
	adminKey   = "admin-key"
	apiVersion = "2026-10-01"
	// historyLength is all that Azure keeps, so statuses are as large as they get in health.
	historyLength = 50
)

// plain is a service with a 24-hour quota, which answers and begins runs at once.
var plain = searchsim.Config{StartDelay: searchsim.Immediately}

// service is a simulated search service on loopback.
type service struct {
	*searchsim.Service
	url string
}

func tenant(i int) string { return fmt.Sprintf("tenant-%04d", i) }

// newService has a fleet of tenants whose runs last runLength, and have done so every day.
func newService(b *testing.B, fleet int, runLength time.Duration, config searchsim.Config) service {
	b.Helper()
	config.APIKey = adminKey
	sim := searchsim.New(config)
	history := make([]searchsim.Past, historyLength)
	for i := range history {
		history[i].Ago = time.Duration(i+1) * 24 * time.Hour
		history[i].Outcome = searchsim.Outcome{Duration: runLength, Documents: 10}
	}
	for i := range fleet {
		sim.AddIndexer(searchsim.Indexer{Name: tenant(i), Overhead: runLength})
		sim.SeedHistory(tenant(i), history...)
	}
	server := httptest.NewServer(sim)
	b.Cleanup(server.Close)
	return service{sim, server.URL}
}

func (s service) env() []string {
	return []string{"AZURE_SEARCH_ENDPOINT=" + s.url, "AZURE_SEARCH_API_KEY=" + adminKey}
}

// requestsOf counts what work asks of the service.
func (s service) requestsOf(work func()) int {
	before := s.Requests().Total()
	work()
	return s.Requests().Total() - before
}
