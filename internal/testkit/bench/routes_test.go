//go:build peers

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/peers"
)

// BenchmarkRoute times each route of the local function while every indexer has a trigger in the
// queue. The service answers at once, so these are the function's own times, for one caller who never
// pauses: a route that reads the budget then mostly shares the last reading. Nothing has failed, so
// retry finds nothing to do.
func BenchmarkRoute(b *testing.B) {
	binary := peers.Build(b, "./functions/local")
	one, spare := indexers(tenant(1)), indexers(tenant(2))
	blob := fmt.Sprintf(`[{"id": "1", "eventType": "Microsoft.Storage.BlobCreated", "data": {"api": "PutBlob"},
		"subject": "/blobServices/default/containers/%s/blobs/a.pdf"}]`, tenant(1))
	// A request that names {id} or the spare indexer gets a new trigger first, which is not timed.
	routes := []struct{ name, line, body string }{
		{"healthz", "GET /healthz", ""},
		{"dashboard", "GET /", ""},
		{"budget", "GET /budget", ""},
		{"queue", "GET /queue", ""},
		{"check", "POST /check", one},
		{"triggers", "POST /triggers", one},
		{"triggers-glob", "POST /triggers", indexers("tenant-*")},
		{"triggers-get", "GET /triggers/{id}", ""},
		{"triggers-find", "POST /triggers/find", `{"ids": ["{id}"]}`},
		{"triggers-withdraw", "POST /triggers/withdraw", `{"ids": ["{id}"]}`},
		{"triggers-delete", "DELETE /triggers/{id}", ""},
		{"webhooks-indexer", "POST /webhooks/indexers/" + tenant(1), ""},
		{"webhooks-blobs", "POST /webhooks/blobs", blob},
		{"queue-pause", "POST /queue/pause", ""},
		{"queue-resume", "POST /queue/resume", ""},
		{"queue-retry", "POST /queue/retry", one},
		{"queue-cancel", "POST /queue/cancel", spare},
	}
	for _, fleet := range []int{3, 1000} {
		b.Run(fmt.Sprintf("fleet=%d", fleet), func(b *testing.B) {
			s := newService(b, fleet, 10*time.Minute, plain)
			f := startLocal(b, binary, s)
			f.trigger(b, "tenant-*")
			for _, route := range routes {
				b.Run(route.name, func(b *testing.B) {
					var sample times
					var requests int
					once := func() {
						line, body := route.line, route.body
						if strings.Contains(line+body, "{id}") || body == spare {
							id := strings.NewReplacer("{id}", f.trigger(b, tenant(2)))
							line, body = id.Replace(line), id.Replace(body)
						}
						requests += s.requestsOf(func() { sample.add(func() { f.must(b, line, body) }) })
					}
					for b.Loop() {
						// By the clock, since a route that is paced misleads b.Loop with a quick first reply.
						for began := time.Now(); time.Since(began) < 500*time.Millisecond || len(sample) < 5; {
							once()
						}
					}
					report(b, sample.medianMs(), "ms")
					report(b, sample.worstMs(), "worst-ms")
					report(b, float64(requests)/float64(len(sample)), "requests")
				})
			}
		})
	}
}
