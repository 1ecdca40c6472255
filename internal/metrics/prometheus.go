package metrics

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
)

// PrometheusType is the media type of what Prometheus returns.
const PrometheusType = "text/plain; version=0.0.4; charset=utf-8"

// Prometheus writes the figures in Prometheus's text format.
func Prometheus(figures []Figure) ([]byte, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, f := range figures {
			kind := prometheus.GaugeValue
			if strings.HasSuffix(f.PrometheusName, "_total") {
				kind = prometheus.CounterValue
			}
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc(f.PrometheusName, f.Help, nil, nil), kind, float64(f.Value))
		}
	}))
	families, err := registry.Gather()
	if err != nil {
		return nil, fmt.Errorf("gather the metrics: %w", err)
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, fmt.Errorf("write the metrics: %w", err)
		}
	}
	return text.Bytes(), nil
}
