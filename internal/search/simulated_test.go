package search_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"indexgate/internal/search"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

func TestAFullFleetOnTheSimulatedService(t *testing.T) {
	now, ctx := clocktest.NewVirtual(start), t.Context()
	sim := searchsim.New(searchsim.Config{Now: now.Now, APIKey: secret, MaxPageSize: 3000, ThrottleStats: true})
	for i := range 3000 {
		sim.AddIndexer(searchsim.Indexer{Name: fmt.Sprint("t", i), Overhead: time.Minute})
	}
	client, service := connect(sim.ServeHTTP, func(c *search.Config) { c.Clock, c.Tries = now, 1 })

	names, err := client.IndexerNames(ctx)
	equal(t, len(names), err, 3000)
	sources, err := client.DataSources(ctx)
	equal(t, sources[0].Container+" "+sources[0].Type, err, "t0 azureblob")
	equal(t, len(service.requests), nil, 2)

	equal(t, client.Reset(ctx, "t1"), nil, nil)
	equal(t, client.Run(ctx, "t1"), nil, nil)
	now.Advance(30 * time.Second)
	equal(t, search.StatusOf(client.Run(ctx, "t1")), nil, http.StatusConflict)
	equal(t, search.StatusOf(client.Run(ctx, "it's gone")), nil, http.StatusNotFound)
	now.Advance(time.Minute)
	status, err := client.Status(ctx, "t1")
	equal(t, []bool{status.Entries[0].Succeeded(), status.Entries[1].IsFullReset()}, err, []bool{true, true})
	for range 10 {
		stats, err := client.Stats(ctx)
		equal(t, stats.Budget.Remaining, err, 24*time.Hour-time.Minute)
	}

	equal(t, client.SetSchedule(ctx, "t2", nil, hourly), nil, nil)
	indexer, err := client.Indexer(ctx, "t2")
	equal(t, indexer.Schedule, err, hourly)
}
