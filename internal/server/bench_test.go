package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// BenchmarkABadDay times the pages of 3,000 indexers that have all failed, each with a message of its own,
// and that all wait again behind a spent quota.
func BenchmarkABadDay(b *testing.B) {
	const fleet = 3000
	r := newRig(b)
	for i := range fleet {
		name := fmt.Sprintf("shop-%04d", i)
		r.sim.AddIndexer(searchsim.Indexer{Name: name})
		r.sim.Script(name, slices.Repeat([]searchsim.Outcome{{
			Duration: time.Second, Errors: []searchsim.ItemError{{Key: "a.pdf", Message: "Could not execute skill because the Web Api request failed."}},
			Message: fmt.Sprintf("Could not read the data source '%s': the credentials in the connection string have expired. Request id %032d.", name, i),
		}}, 4)...)
	}
	const everyShop = `{"indexers": "shop-*", "estimateSeconds": 1, "awaited": true}`
	r.call("POST /triggers", everyShop).want(202)
	for len(r.queue().Failed) < fleet {
		r.tick(10)
	}
	r.call("PUT /rules", "rules: [{indexers: shop-*, weight: 2}, {indexers: shop-00*, weight: 4}]").want(200)
	r.sim.Spend(24 * time.Hour)
	r.tick(5)
	r.call("POST /triggers", everyShop).want(202)

	for _, c := range [][2]string{{"page", "/"}, {"find", "/?find=shop-*"}, {"metrics", "/metrics"}, {"queue", "/queue"}} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				reply := httptest.NewRecorder()
				if r.Handler().ServeHTTP(reply, request("GET "+c[1], "", bearer(token))); reply.Code != http.StatusOK {
					b.Fatal(reply.Code)
				}
			}
		})
	}
}
