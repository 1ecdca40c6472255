package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/names"
	"indexgate/internal/rules"
	"indexgate/internal/web"
)

func (s *Server) indexer(r *http.Request) (reply, error) {
	indexer, err := s.readIndexer(r.Context(), parameter(r))
	if _, unknown := errors.AsType[*names.NotFoundError](err); unknown {
		return reply{}, refuse(http.StatusNotFound, "name", "%s", web.Excerpt(err.Error()))
	}
	return jsonReply(http.StatusOK, indexer, err)
}

func (s *Server) readIndexer(ctx context.Context, name string) (api.Indexer, error) {
	if !names.IsName(name) {
		return api.Indexer{}, badField("name", fmt.Errorf("%.60q is not one indexer's name", name))
	}
	indexer, err := s.options.Queue.Indexer(ctx, name)
	indexer.RecentRuns = orEmpty(indexer.RecentRuns)
	return indexer, err
}

func (s *Server) rules(r *http.Request) (reply, error) {
	set, err := s.options.Queue.Rules(r.Context())
	if err == nil && strings.Contains(strings.ToLower(r.Header.Get("Accept")), "yaml") {
		return reply{http.StatusOK, http.Header{"Content-Type": {"application/yaml"}}, set.YAML()}, nil
	}
	return jsonReply(http.StatusOK, set, err)
}

func (s *Server) applyRules(r *http.Request) (reply, error) {
	body, err := readBody(r, rules.MaxSize, rules.MaxSize)
	if err != nil {
		return reply{}, err
	}
	set, err := rules.Parse(body)
	if bad, ok := errors.AsType[*rules.Error](err); ok {
		problem := refuse(http.StatusBadRequest, bad.Field, "%v", bad)
		problem.Line = bad.Line
		return reply{}, problem
	} else if err != nil {
		return reply{}, err
	}
	applied, err := s.options.Queue.ApplyRules(r.Context(), set)
	applied.Changes, applied.Unmatched = orEmpty(applied.Changes), orEmpty(applied.Unmatched)
	return jsonReply(http.StatusOK, applied, err)
}
