//go:build peers

package bench

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/cli"
	"indexgate/internal/cli/result"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

// BenchmarkFollowTwoHours counts the requests of a step whose run lasts just short of the time limit.
// The Action runs in this process, since only there can two hours pass at once.
func BenchmarkFollowTwoHours(b *testing.B) {
	for _, c := range []struct {
		name  string
		usual time.Duration
	}{{"as-usual", searchsim.TimeLimit - time.Second}, {"usually-a-second", time.Second}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				clk := clocktest.NewVirtual(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
				s := newService(b, 3, c.usual, searchsim.Config{Now: clk.Now})
				change := s.AddChange(tenant(0), searchsim.TimeLimit-time.Second-c.usual, 1000)
				var log strings.Builder
				code := cli.Main(b.Context(), cli.System{
					Args:   []string{"run", "--endpoint", s.url, "--api-key", adminKey, "--indexers", tenant(0)},
					Getenv: func(string) string { return "" }, Stdout: &log, Stderr: &log, Clock: clk,
				})
				if _, indexed := s.Searchable(change); code != result.ExitPass || !indexed {
					b.Fatalf("exit code %d, indexed %t:\n%s", code, indexed, &log)
				}
				atMost(b, 150, float64(s.Requests().Total()), "requests")
			}
		})
	}
}
