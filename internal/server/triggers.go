package server

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/names"
	"indexgate/internal/queue"
	"indexgate/internal/search"
)

const maxKey = 255

var errNoIndexers = badField("indexers", errors.New(`name at least one indexer or glob, as in {"indexers": ["docs", "tenant-*"]}`))

// ParseTriggers reads the body of POST /triggers. Its error is an *api.Problem.
func ParseTriggers(body []byte) (queue.Request, error) {
	var request queue.Request
	err := fields{
		"indexers":        patterns(&request.Patterns),
		"priority":        optionalPriority(&request.Priority),
		"reset":           boolean(&request.Reset),
		"estimateSeconds": seconds(&request.Estimate),
		"settleSeconds":   seconds(&request.Settle),
		"awaited":         boolean(&request.Awaited),
		"endpoint":        endpoint(&request.Endpoint),
	}.decode(body)
	if err == nil && len(request.Patterns) == 0 {
		err = errNoIndexers
	}
	return request, err
}

func (s *Server) submit(r *http.Request) (reply, error) {
	body, err := readBody(r, maxBody, maxBody)
	if err != nil {
		return reply{}, err
	}
	request, err := ParseTriggers(body)
	if err != nil {
		return reply{}, err
	}
	if own := s.options.Queue.Endpoint(); request.Endpoint != "" && request.Endpoint != own {
		return reply{}, badField("endpoint", fmt.Errorf("this function serves %s, and not %.200s", own, request.Endpoint))
	}
	return s.accept(r, request)
}

// endpoint reads a search service's URL or name.
func endpoint(into *string) func(jsontext.Value) error {
	return scalar(func(given string) error {
		u, err := search.ParseEndpoint(given)
		if err == nil {
			*into = u.String()
		}
		return err
	})
}

// accept stores the request under the caller's idempotency key, and only then says 202.
func (s *Server) accept(r *http.Request, request queue.Request) (reply, error) {
	request.Key = strings.Trim(r.Header.Get(api.KeyHeader), ` "`)
	if len(request.Key) > maxKey {
		return reply{}, badField(api.KeyHeader, fmt.Errorf("it is longer than %d characters", maxKey))
	}
	triggers, err := s.options.Queue.Submit(r.Context(), request)
	return triggersReply(http.StatusAccepted, triggers, err)
}

func (s *Server) trigger(r *http.Request) (reply, error) {
	triggers, err := s.options.Queue.Find(r.Context(), []string{parameter(r)})
	if err != nil {
		return reply{}, err
	}
	return jsonReply(http.StatusOK, triggers[0], nil)
}

func (s *Server) cancel(r *http.Request) (reply, error) {
	trigger, err := s.options.Queue.Cancel(r.Context(), parameter(r))
	return jsonReply(http.StatusOK, trigger, err)
}

func (s *Server) find(r *http.Request) (reply, error) {
	ids, err := readIDs(r)
	if err != nil {
		return reply{}, err
	}
	triggers, err := s.options.Queue.Find(r.Context(), ids)
	return triggersReply(http.StatusOK, triggers, err)
}

func (s *Server) withdraw(r *http.Request) (reply, error) {
	ids, err := readIDs(r)
	if err != nil {
		return reply{}, err
	}
	triggers, err := s.options.Queue.Withdraw(r.Context(), ids)
	return triggersReply(http.StatusOK, triggers, err)
}

func readIDs(r *http.Request) ([]string, error) {
	var ids []string
	err := fields{"ids": func(value jsontext.Value) error {
		items, err := list(value)
		ids = strings.Fields(strings.ReplaceAll(strings.Join(items, " "), ",", " "))
		return err
	}}.read(r)
	if err == nil && (len(ids) == 0 || len(ids) > names.MaxPatterns) {
		err = badField("ids", fmt.Errorf("give from 1 to %d ids of triggers", names.MaxPatterns))
	}
	return ids, err
}
