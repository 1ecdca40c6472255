package metrics_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/metrics"
	"indexgate/internal/state"
)

func everyFigure() []metrics.Figure {
	now := time.Date(2027, 3, 9, 12, 0, 0, 0, time.UTC)
	return metrics.Measure(health.Facts{
		Now: now, Budget: budget.Budget{At: now, End: now.Add(time.Hour), Limited: true},
	}, state.Counts{})
}

func readYAML[T any](t *testing.T, path string) (content T) {
	t.Helper()
	data, err := os.ReadFile("../../" + path)
	if err == nil {
		err = yaml.Unmarshal(data, &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestEachCloudWatchAlarmHasARuleOnTheSameFigureAndThreshold(t *testing.T) {
	template := readYAML[struct {
		Parameters map[string]struct {
			Default string `yaml:"Default"`
		} `yaml:"Parameters"`
		Resources map[string]struct {
			Type       string `yaml:"Type"`
			Properties struct {
				MetricName string `yaml:"MetricName"`
				Threshold  string `yaml:"Threshold"`
			} `yaml:"Properties"`
		} `yaml:"Resources"`
	}](t, "template.yaml")
	rules := map[string]string{}
	for _, rule := range readYAML[struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}](t, "prometheus/alerts.yml").Groups[0].Rules {
		rules[rule.Alert] = rule.Expr
	}
	inPrometheus := map[string]string{}
	for _, f := range everyFigure() {
		inPrometheus[f.Name] = f.PrometheusName
	}

	for name, resource := range template.Resources {
		figure := inPrometheus[resource.Properties.MetricName]
		if resource.Type != "AWS::CloudWatch::Alarm" || figure == "" { // Only the Lambda has scheduled triggers.
			continue
		}
		alert := "Indexgate" + strings.TrimSuffix(name, "Alarm")
		want := `\b` + figure + `\b`
		if parameter, ok := template.Parameters[resource.Properties.Threshold]; ok {
			want += `.* ` + parameter.Default + `$`
		}
		if !regexp.MustCompile(want).MatchString(rules[alert]) {
			t.Errorf("%s is %q, which does not match %s", alert, rules[alert], want)
		}
		delete(rules, alert)
	}
	if len(rules) > 0 {
		t.Errorf("these rules have no alarm: %v", rules)
	}
}
