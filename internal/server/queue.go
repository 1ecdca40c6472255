package server

import (
	"errors"
	"net/http"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
)

func (s *Server) check(r *http.Request) (reply, error) {
	request := gate.Request{Reserve: budget.DefaultReserve}
	err := fields{
		"indexers":        patterns(&request.Patterns),
		"priority":        priority(&request.Priority),
		"reset":           boolean(&request.Reset),
		"estimateSeconds": seconds(&request.Estimate),
		"extraRuns":       runCount(&request.ExtraRuns),
		"minRemaining":    amount(&request.Reserve),
		"dailyCapSeconds": seconds(&request.Cap),
	}.read(r)
	if err != nil {
		return reply{}, err
	}
	decision, err := s.options.Queue.Check(r.Context(), request)
	return jsonReply(http.StatusOK, decision, err)
}

func (s *Server) budget(r *http.Request) (reply, error) {
	b, err := s.options.Queue.Budget(r.Context())
	b.Day = orEmpty(b.Day)
	return jsonReply(http.StatusOK, b, err)
}

func (s *Server) queue(r *http.Request) (reply, error) {
	overview, err := s.options.Queue.Overview(r.Context())
	q := overview.Queue
	q.Waiting, q.Running, q.Failed, q.Unrouted = orEmpty(q.Waiting), orEmpty(q.Running), orEmpty(q.Failed), orEmpty(q.Unrouted)
	return jsonReply(http.StatusOK, q, err)
}

func (s *Server) pause(r *http.Request) (reply, error)  { return s.setPaused(r, true) }
func (s *Server) resume(r *http.Request) (reply, error) { return s.setPaused(r, false) }

// setPaused refuses any field, so that nobody who names an indexer pauses them all.
func (s *Server) setPaused(r *http.Request, paused bool) (reply, error) {
	if err := (fields{}).read(r); err != nil {
		return reply{}, err
	}
	return jsonReply(http.StatusOK, api.Pause{Paused: paused}, s.options.Queue.SetPaused(r.Context(), paused))
}

func (s *Server) retry(r *http.Request) (reply, error) {
	chosen, err := readSelection(r)
	if err != nil {
		return reply{}, err
	}
	triggers, err := s.options.Queue.Retry(r.Context(), chosen)
	return triggersReply(http.StatusAccepted, triggers, err)
}

func (s *Server) cancelAll(r *http.Request) (reply, error) {
	chosen, err := readSelection(r)
	if err != nil {
		return reply{}, err
	}
	if len(chosen) == 0 {
		return reply{}, badField("indexers", errors.New(`say whose triggers to cancel; {"indexers": ["*"]} cancels them all`))
	}
	cancellation, err := s.options.Queue.CancelAll(r.Context(), chosen)
	cancellation.Indexers = orEmpty(cancellation.Indexers)
	return jsonReply(http.StatusOK, cancellation, err)
}

func readSelection(r *http.Request) ([]string, error) {
	var chosen []string
	err := fields{"indexers": patterns(&chosen)}.read(r)
	return chosen, err
}
