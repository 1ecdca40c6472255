//go:build peers

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/peers"
)

// route is one request. One that names {id} or the spare indexer gets a new trigger first, which is not timed.
type route struct {
	name, line, body string
	// localTargetMs, if set, bounds the local function's median time.
	localTargetMs float64
}

var (
	oneIndexer, spareIndexer = indexers(tenant(1)), indexers(tenant(2))

	blobEvent = fmt.Sprintf(`[{"id": "1", "eventType": "Microsoft.Storage.BlobCreated", "data": {"api": "PutBlob"},
		"subject": "/blobServices/default/containers/%s/blobs/a.pdf"}]`, tenant(1))
)

const rulesFile = `rules:
  - indexers: tenant-*
    daily-cap: 2h
  - indexers: tenant-000*
    weight: 4
`

// routes has the rules first, so that every other route is timed with rules in force.
var routes = []route{
	{"rules-put", "PUT /rules", rulesFile, 0},
	{"rules-get", "GET /rules", "", 0},
	{"healthz", "GET /healthz", "", 0},
	{"readyz", "GET /readyz", "", 0},
	{"metrics", "GET /metrics", "", 50},
	{"dashboard", "GET /", "", 50},
	{"indexer", "GET /indexers/" + tenant(1), "", 5},
	{"budget", "GET /budget", "", 0},
	{"queue", "GET /queue", "", 0},
	{"check", "POST /check", oneIndexer, 0},
	{"triggers", "POST /triggers", oneIndexer, 0},
	{"triggers-glob", "POST /triggers", indexers("tenant-*"), 0},
	{"triggers-get", "GET /triggers/{id}", "", 0},
	{"triggers-find", "POST /triggers/find", `{"ids": ["{id}"]}`, 0},
	{"triggers-withdraw", "POST /triggers/withdraw", `{"ids": ["{id}"]}`, 0},
	{"triggers-delete", "DELETE /triggers/{id}", "", 0},
	{"webhooks-indexer", "POST /webhooks/indexers/" + tenant(1), "", 0},
	{"webhooks-blobs", "POST /webhooks/blobs", blobEvent, 0},
	{"queue-pause", "POST /queue/pause", "", 0},
	{"queue-resume", "POST /queue/resume", "", 0},
	{"queue-retry", "POST /queue/retry", oneIndexer, 0},
	{"queue-cancel", "POST /queue/cancel", spareIndexer, 0},
}

// BenchmarkRoute times each route of the long-lived hosts while every indexer has a trigger in the
// queue. The service answers at once, so these are the function's own times, and on Azure also
// Azurite's, for one caller who never pauses: a route that reads the budget then mostly shares the
// last reading. Nothing has failed, so retry finds nothing to do.
func BenchmarkRoute(b *testing.B) {
	for _, host := range []struct {
		name   string
		start  func(*testing.B, string, service) functionURL
		fleets []int
	}{{"local", startLocal, []int{3, 3000}}, {"azure", startAzure, []int{3, 1000}}} {
		b.Run(host.name, func(b *testing.B) {
			binary := peers.Build(b, "./functions/"+host.name)
			for _, fleet := range host.fleets {
				b.Run(fmt.Sprintf("fleet=%d", fleet), func(b *testing.B) {
					s := newService(b, fleet, 10*time.Minute, plain)
					f := host.start(b, binary, s)
					f.trigger(b, "tenant-*")
					for _, r := range routes {
						b.Run(r.name, func(b *testing.B) {
							if median := r.measure(b, f, s); host.name == "local" && r.localTargetMs > 0 {
								atMost(b, r.localTargetMs, median, "ms")
							}
						})
					}
				})
			}
		})
	}
}

// measure reports the route's figures, and returns its median time.
func (r route) measure(b *testing.B, f functionURL, s service) (medianMs float64) {
	const leastTime, leastSamples = 500 * time.Millisecond, 3
	var sample times
	var requests int
	for b.Loop() {
		// By the clock, since a route that is paced misleads b.Loop with a quick first reply.
		for began := time.Now(); time.Since(began) < leastTime || len(sample) < leastSamples; {
			line, body := r.line, r.body
			if strings.Contains(line+body, "{id}") || body == spareIndexer {
				id := strings.NewReplacer("{id}", f.trigger(b, tenant(2)))
				line, body = id.Replace(line), id.Replace(body)
			}
			requests += s.requestsOf(func() { sample.add(func() { f.must(b, line, body) }) })
		}
	}
	report(b, sample.medianMs(), "ms")
	report(b, sample.worstMs(), "worst-ms")
	report(b, float64(requests)/float64(len(sample)), "requests")
	return sample.medianMs()
}
