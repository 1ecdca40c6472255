//go:build peers

package metrics_test

import (
	"bytes"
	"os/exec"
	"testing"

	"indexgate/internal/metrics"
	"indexgate/internal/testkit/peers"
)

func TestPromtoolAcceptsTheMetricsAndTheAlertRules(t *testing.T) {
	text, err := metrics.Prometheus(everyFigure())
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "metrics"}, {"test", "rules", "prometheus/alerts_test.yml"}} {
		promtool := exec.CommandContext(t.Context(), peers.Tool(t, "promtool"), args...)
		promtool.Dir, promtool.Stdin = peers.Root(), bytes.NewReader(text)
		if output, err := promtool.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, output)
		}
	}
}
