package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"indexgate/internal/metrics"
)

// probeEvery is how long an answer of /readyz is reused, so that callers with no token cannot run up
// the store's bill. It is also the time that the store gets to answer.
const probeEvery = 2 * time.Second

// readiness is the last answer of /readyz.
type readiness struct {
	mu    sync.Mutex
	at    time.Time
	ready bool
}

type probeReply struct {
	Status string `json:"status"`
}

func (*Server) alive(*http.Request) (reply, error) {
	return jsonReply(http.StatusOK, probeReply{"ok"}, nil)
}

// ready needs no token, so it gives no detail.
func (s *Server) ready(r *http.Request) (reply, error) {
	last := &s.readiness
	last.mu.Lock()
	defer last.mu.Unlock()
	var err error
	if s.options.Clock.Now().Sub(last.at).Abs() >= probeEvery {
		// The answer is shared, so one caller that leaves must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), probeEvery)
		defer cancel()
		last.ready, err = s.isReady(ctx)
		last.at = s.options.Clock.Now()
	}
	if last.ready {
		return jsonReply(http.StatusOK, probeReply{"ok"}, nil)
	}
	answer, _ := jsonReply(http.StatusServiceUnavailable, probeReply{"unavailable"}, nil) // A string always encodes.
	return answer, err
}

func (s *Server) isReady(ctx context.Context) (bool, error) {
	dispatcher, err := s.options.Queue.DispatcherHealth(ctx)
	return err == nil && dispatcher.Ready(), err
}

func (s *Server) metrics(r *http.Request) (reply, error) {
	facts, counts, err := s.options.Queue.Facts(r.Context())
	if err != nil {
		return reply{}, err
	}
	body, err := metrics.Prometheus(metrics.Measure(facts, counts))
	if err != nil {
		return reply{}, err
	}
	return reply{http.StatusOK, http.Header{"Content-Type": {metrics.PrometheusType}}, body}, nil
}
