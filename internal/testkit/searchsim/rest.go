package searchsim

import (
	"net/http"
	"strings"
)

const (
	runningMessage  = "Another indexer invocation is currently in progress; concurrent invocations are not allowed."
	startingMessage = "Concurrency conflict when attempting to start the indexer run. This may be because " +
		"another indexer invocation is currently in progress; concurrent invocations are not allowed."
)

// answer lets a request take effect.
func (s *Service) answer(req Request) reply {
	if refusal, ok := s.authorize(req.HTTP.Header); !ok {
		return refusal
	}
	query := req.HTTP.URL.Query()
	version := query.Get("api-version")
	if version == "" {
		return failure(http.StatusBadRequest, "Invalid or missing api-version query string parameter.")
	}
	s.lock()
	defer s.mu.Unlock()
	switch {
	case req.Kind == KindUnknown:
		return failure(http.StatusNotFound, "No HTTP resource was found that matches the request URI '%s'.", req.HTTP.URL.Path)
	case req.Kind == KindStats:
		return s.stats(version)
	case req.Kind == KindIndexStats:
		return s.indexStats(req.Name)
	case req.Kind == KindPut:
		return s.put(req, version)
	case req.Name == "":
		return s.list(req, query)
	}
	return s.answerForObject(req, version)
}

func (s *Service) answerForObject(req Request, version string) reply {
	c := s.collections[req.collection]
	d := c.byName[req.Name]
	if d == nil {
		return failure(http.StatusNotFound, "%s '%s' was not found in service 'sim'.", c.noun, req.Name)
	}
	switch req.Kind {
	case KindStatus:
		return s.status(s.indexers[req.Name], version)
	case KindRun:
		return s.post(s.indexers[req.Name]).reply()
	case KindReset:
		s.reset(s.indexers[req.Name])
	case KindDelete:
		if !preconditionsHold(req.HTTP.Header, d) {
			return preconditionFailed()
		}
		s.delete(req.collection, req.Name)
	default:
		return d.reply(http.StatusOK, version)
	}
	return reply{status: http.StatusNoContent}
}

func (a admission) reply() reply {
	switch a {
	case refusedDisabled:
		return failure(http.StatusBadRequest, "The indexer is disabled and cannot be run.")
	case refusedStarting:
		return failure(http.StatusConflict, startingMessage)
	case refusedRunning:
		return failure(http.StatusConflict, runningMessage)
	default:
		return reply{status: http.StatusAccepted}
	}
}

// authorize checks the credentials. As in Azure, a key outranks a token.
func (s *Service) authorize(header http.Header) (refusal reply, ok bool) {
	cfg := &s.cfg
	if cfg.APIKey == "" && cfg.QueryKey == "" && cfg.Bearer == nil {
		return reply{}, true
	}
	access := TokenInvalid
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	switch key := header.Get("Api-Key"); {
	case key == "" && !strings.EqualFold(scheme, "Bearer"):
	case key == "" && cfg.Bearer != nil:
		access = cfg.Bearer(token)
	case key == "", key == cfg.QueryKey:
		access = TokenLacksRole
	case key == cfg.APIKey:
		access = TokenAllowed
	default:
		return failure(http.StatusForbidden, "The given API key doesn't match service's internal, primary or secondary keys."), false
	}
	switch access {
	case TokenAllowed:
		return reply{}, true
	case TokenLacksRole:
		return failure(http.StatusForbidden, "Authorization failed."), false
	default:
		return reply{status: http.StatusUnauthorized}.withHeader("WWW-Authenticate", "Bearer"), false
	}
}
