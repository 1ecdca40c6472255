package fleettest_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"indexgate/internal/fleet"
	"indexgate/internal/gate"
	"indexgate/internal/search"
	"indexgate/internal/testkit/searchsim"
)

var fleetSizes = []int{100, 1000, 3000}

// lockedOut returns a service in a lockout, whose indexers all have full histories.
func lockedOut(b *testing.B, size int) *service {
	b.Helper()
	s := newService(b, searchsim.Config{})
	for i := range size {
		s.steady(fmt.Sprintf("tenant-%04d", i), time.Duration(1+i%3)*time.Hour/time.Duration(2*size), 30*time.Minute)
	}
	s.until(24*time.Hour + 15*time.Hour)
	return s
}

// BenchmarkReport and BenchmarkPlan time the whole command over loopback. The simulated service is
// in the same process, so its share is in the time and in the bytes allocated.
func BenchmarkReport(b *testing.B) { benchmarkCommand(b, "report") }
func BenchmarkPlan(b *testing.B)   { benchmarkCommand(b, "plan") }

func benchmarkCommand(b *testing.B, command string) {
	var seconds, bytes []float64
	for _, size := range fleetSizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := lockedOut(b, size)
			once := func() { s.call(command, "--on-low=continue", "--json").exits(0) }
			once() // the service encodes each history entry once
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			requests, fastest := s.Requests().Total(), time.Hour
			for b.Loop() {
				began := time.Now()
				once()
				fastest = min(fastest, time.Since(began))
			}
			runtime.ReadMemStats(&after)
			each := func(total float64) float64 { return total / float64(b.N) / float64(size) }
			asked, allocated := each(float64(s.Requests().Total()-requests)), each(float64(after.TotalAlloc-before.TotalAlloc))
			seconds, bytes = append(seconds, fastest.Seconds()/float64(size)), append(bytes, allocated)
			b.ReportMetric(asked, "requests/indexer")
			b.ReportMetric(fastest.Seconds()*1e6/float64(size), "µs/indexer")
			b.ReportMetric(allocated/1024, "KiB-allocated/indexer")
			if asked > 1.1 {
				b.Errorf("%.2f requests for each indexer, want 1.1 at most", asked)
			}
		})
	}
	growsNoFaster(b, "time", seconds, 2)
	growsNoFaster(b, "memory allocated", bytes, 1.25)
}

// BenchmarkSnapshot measures the memory that a snapshot keeps.
func BenchmarkSnapshot(b *testing.B) {
	var bytes []float64
	for _, size := range fleetSizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := lockedOut(b, size)
			endpoint, err := search.ParseEndpoint(searchsim.Endpoint)
			if err != nil {
				b.Fatal(err)
			}
			g := gate.Gate{Search: search.New(search.Config{Endpoint: endpoint, Credential: search.Key(key), Clock: s.clock, Transport: s.Service})}
			snapshot := new(fleet.Snapshot)
			for b.Loop() {
				if *snapshot, err = g.Snapshot(b.Context(), gate.FleetRequest{Skillsets: true}); err != nil {
					b.Fatal(err)
				}
			}
			with := liveBytes()
			*snapshot = fleet.Snapshot{}
			kept := (with - liveBytes()) / float64(size)
			runtime.KeepAlive(snapshot)
			bytes = append(bytes, kept)
			if b.ReportMetric(kept/1024, "KiB-kept/indexer"); kept <= 0 || kept > 4<<10 {
				b.Errorf("%.0f bytes are kept for each indexer, want 4 KiB at most", kept)
			}
		})
	}
	growsNoFaster(b, "memory kept", bytes, 1.25)
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only moves pooled buffers aside
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// growsNoFaster fails if the cost of an indexer in the largest fleet is over noise times that in a smaller one.
func growsNoFaster(b *testing.B, what string, perIndexer []float64, noise float64) {
	b.Helper()
	if n := len(perIndexer); n > 1 && perIndexer[n-1] > noise*slices.Min(perIndexer) {
		b.Errorf("%s grows faster than the fleet: %.3g for each of %v indexers", what, perIndexer, fleetSizes)
	}
}
