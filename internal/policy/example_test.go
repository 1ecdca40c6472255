package policy_test

import (
	"math"
	"testing"
	"time"

	"indexgate/internal/policy"
)

// The figures are those of docs/internals/scheduling.md.
func TestTheExampleInTheManual(t *testing.T) {
	const atOnce, atTheRefill = 0, 12 * time.Hour
	for _, want := range []struct {
		left                     time.Duration
		price                    float64
		first, quiet, busy, long time.Duration
	}{
		{24 * time.Hour, 7, atOnce, atOnce, time.Minute, time.Minute},
		{18 * time.Hour, 277, atOnce, atOnce, 21 * time.Minute, atTheRefill},
		{12 * time.Hour, 2757, atOnce, 16 * time.Minute, atTheRefill, atTheRefill},
	} {
		s := at(12*time.Hour, want.left.Hours()/24).watched(4, 0)
		wait := func(c candidate) time.Duration {
			line := s.line(1, c)
			if len(policy.Arrive(s.Conditions, line)) == 1 {
				return atOnce
			}
			return s.Explain(&line[0]).ExpectedAt.Sub(s.Now).Round(time.Minute)
		}
		got := want
		got.price = math.Round(s.Memory.Forecast.Price)
		got.first = wait(candidate{Costs: usual(), Profile: s.quiet()})
		got.quiet = wait(candidate{Member: s.members[20]})
		got.busy = wait(candidate{Member: s.members[0]})
		got.long = wait(candidate{Member: s.members[0], Estimate: time.Hour})
		if got != want || s.Memory.Forecast.Arrivals != day.Seconds() {
			t.Errorf("got %+v with %.0f s to come; want %+v with 24 hours", got, s.Memory.Forecast.Arrivals, want)
		}
	}
}
