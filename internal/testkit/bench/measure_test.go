//go:build peers

package bench

import (
	"slices"
	"testing"
	"time"
)

// times holds a sample of durations.
type times []time.Duration

// add runs work once, and notes how long it took.
func (t *times) add(work func()) {
	began := time.Now()
	work()
	*t = append(*t, time.Since(began))
}

func (t times) medianMs() float64 { return ms(slices.Sorted(slices.Values(t))[len(t)/2]) }

func (t times) worstMs() float64 { return ms(slices.Max(t)) }

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// report adds a metric, in place of the time of a whole iteration.
func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
}

// atMost reports a metric, and fails the benchmark if it is over the target.
func atMost(b *testing.B, target, value float64, unit string) {
	b.Helper()
	report(b, value, unit)
	if value > target {
		b.Errorf("missed the target: %.4g %s, want at most %.4g", value, unit, target)
	}
}
