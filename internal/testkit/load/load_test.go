//go:build peers

package load

import (
	"testing"
	"time"
)

const (
	fullTriggers, fullFleet = 50_000, 3000
	// A record is about 4 KB at its fullest. DynamoDB's limit on an item is 400 KB.
	mostItemBytes = 8 << 10
	// noise is what is allowed in "no faster than the load".
	noise = 1.25
	// azuriteGrowth is how much more processor time Azurite itself takes over a request in a table ten times as large.
	azuriteGrowth = 1.2
)

var forms = []struct {
	name   string
	deploy deploy
	slack  float64
}{{"local", deployLocal, noise}, {"lambda", deployLambdas, noise}, {"azure", deployAzure, noise * azuriteGrowth}}

func TestNoTriggerIsLostUnderLoadAndKills(t *testing.T) {
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			if f := play(t, form.deploy, fullTriggers/25, fullFleet/25); f.largestItem > mostItemBytes {
				t.Errorf("an item takes %d bytes", f.largestItem)
			}
		})
	}
}

func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(f.intake.Seconds(), "intake-s")
	b.ReportMetric(float64(f.p50.Microseconds())/1000, "p50-ms")
	b.ReportMetric(float64(f.p99.Microseconds())/1000, "p99-ms")
	b.ReportMetric(float64(f.memory)/1e6, "peak-MB")
	b.ReportMetric(float64(f.stored)/1e3, "stored-KB")
	b.ReportMetric(float64(f.largestItem)/1e3, "largest-item-KB")
	if f.largestItem > mostItemBytes {
		b.Errorf("an item takes %d bytes", f.largestItem)
	}
}

// BenchmarkLoad plays each load once, so it wants -benchtime=1x.
func BenchmarkLoad(b *testing.B) {
	measure := func(b *testing.B, name string, deploy deploy, triggers, indexers int) (f figures) {
		b.Run(name, func(b *testing.B) {
			f = play(b, deploy, triggers, indexers)
			f.report(b)
		})
		return f
	}
	for _, form := range forms {
		b.Run(form.name, func(b *testing.B) {
			tenth := measure(b, "tenth", form.deploy, fullTriggers/10, fullFleet/10)
			full := measure(b, "full", form.deploy, fullTriggers, fullFleet)
			if tenth.intake > 0 && (full.intake.Seconds() > 10*form.slack*tenth.intake.Seconds() || full.memory > 10*tenth.memory) {
				b.Errorf("ten times the load took %v against %v, and %d bytes against %d", full.intake, tenth.intake, full.memory, tenth.memory)
			}
			if form.name != "local" {
				return
			}
			if full.p99 > 200*time.Millisecond {
				b.Errorf("99%% of triggers are answered within %v, want 200ms", full.p99)
			}
			// The same triggers for fewer indexers show what the state follows.
			measure(b, "full-on-a-tenth-of-the-fleet", form.deploy, fullTriggers, fullFleet/10)
			measure(b, "full-on-one-indexer", form.deploy, fullTriggers, 1)
		})
	}
}
