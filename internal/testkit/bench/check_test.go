//go:build peers

package bench

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// BenchmarkCheck times one decision on a small service with plenty left, against two scripts that make it too.
func BenchmarkCheck(b *testing.B) {
	step, binary := buildAction(b)
	b.Run("binary-against-curl-and-jq", func(b *testing.B) {
		compare(b, 0.5, binary.with("check"), program{argv: []string{"sh", "testdata/check.sh"}})
	})
	b.Run("step-against-node-sdk", func(b *testing.B) {
		sdk := "NODE_PATH=" + filepath.Join(peers.Root(), ".tools", "search-sdk", "node_modules")
		compare(b, 0.25, step, program{[]string{peers.Tool(b, "node"), "testdata/check.cjs"}, append(runnerEnv(b), sdk)})
	})
}

// compare holds ours to one request, and to a share of the script's time.
func compare(b *testing.B, share float64, ours, script program) {
	const turns = 40
	low := newService(b, 3, time.Minute, plain)
	low.Spend(23 * time.Hour)
	for _, p := range []program{ours, script} {
		if code, output := p.withEnv(low.env()...).exit(b); code == 0 {
			b.Fatalf("%s passed with the budget low, so it makes another decision:\n%s", p.argv, output)
		}
	}

	s := newService(b, 3, time.Minute, plain)
	ours, script = ours.withEnv(s.env()...), script.withEnv(s.env()...)
	var ourTimes, scriptTimes times
	for b.Loop() {
		for range turns {
			ourTimes.add(func() { ours.pass(b) })
			scriptTimes.add(func() { script.pass(b) })
		}
	}
	b.Logf("indexgate %.1f ms, the script %.1f ms", ourTimes.medianMs(), scriptTimes.medianMs())
	atMost(b, share, ourTimes.medianMs()/scriptTimes.medianMs(), "of-script")
	atMost(b, 1, float64(s.requestsOf(func() { ours.pass(b) })), "requests")
}

// BenchmarkCheckLargeFleet times a decision that must read 1,000 statuses from 50 ms away.
func BenchmarkCheckLargeFleet(b *testing.B) {
	const fleet, turns = 1000, 3
	_, binary := buildAction(b)
	config := searchsim.Config{Latency: 50 * time.Millisecond}
	s, twin := newService(b, fleet, time.Minute, config), newService(b, fleet, time.Minute, config)
	check := binary.with("check").withEnv(s.env()...)

	var ours, oneByOne times
	var peak float64
	for b.Loop() {
		var slow errgroup.Group
		slow.Go(func() (err error) {
			oneByOne.add(func() { err = readOneByOne(b, twin, fleet) })
			return err
		})
		for range turns {
			ours.add(func() { peak = max(peak, check.peakMB(b)) })
		}
		if err := slow.Wait(); err != nil {
			b.Fatal(err)
		}
	}
	if statuses := s.Requests()[searchsim.KindStatus]; statuses < fleet*len(ours) {
		b.Fatalf("%d decisions read only %d statuses, so they did not look at the whole fleet", len(ours), statuses)
	}
	report(b, ours.medianMs(), "ms")
	report(b, oneByOne.medianMs(), "one-by-one-ms")
	report(b, float64(s.Requests().Total())/float64(len(ours)), "requests")
	atMost(b, 1.0/8, ours.medianMs()/oneByOne.medianMs(), "of-one-by-one")
	atMost(b, 50, peak, "peak-MB")
}

// readOneByOne is the best that a loop can do: one connection, no list and no parsing.
func readOneByOne(b *testing.B, s service, fleet int) error {
	for i := range fleet {
		url := fmt.Sprintf("%s/indexers/%s/status?api-version=%s", s.url, tenant(i), apiVersion)
		request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Header.Set("api-key", adminKey)
		if err := exchange(request, io.Discard); err != nil {
			return err
		}
	}
	return nil
}
