//go:build peers

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// BenchmarkMode times each mode on a service that answers at once. Most of run is its wait before it
// looks at the run, which here has ended by then.
func BenchmarkMode(b *testing.B) {
	step, binary := buildAction(b)
	for _, mode := range []string{"check", "run", "report", "plan"} {
		for _, fleet := range []int{3, 1000} {
			b.Run(fmt.Sprintf("%s/fleet=%d", mode, fleet), func(b *testing.B) {
				s := newService(b, fleet, 100*time.Millisecond, plain)
				step, command := step.withEnv(s.env()...).withEnv("INPUT_MODE="+mode), binary.withEnv(s.env()...).with(mode)
				switch mode {
				case "run":
					indexers := strings.Join([]string{tenant(0), tenant(1)}, ",")
					step, command = step.withEnv("INPUT_INDEXERS="+indexers, "INPUT_SETTLE=0"), command.with("--indexers", indexers, "--settle", "0")
				case "plan":
					for i := range fleet {
						s.SetSchedule(tenant(i), searchsim.Schedule{Interval: time.Hour, Start: time.Now().Add(time.Hour)})
					}
				}

				var stepTimes, commandTimes times
				for b.Loop() {
					stepTimes.add(func() { step.pass(b) })
					commandTimes.add(func() { command.pass(b) })
				}
				report(b, stepTimes.medianMs(), "step-ms")
				report(b, commandTimes.medianMs(), "command-ms")
				report(b, float64(s.Requests().Total())/float64(len(stepTimes)+len(commandTimes)), "requests")
			})
		}
	}
}
