package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/names"
	"indexgate/internal/search"
	"indexgate/internal/trigger"
	"indexgate/internal/web"
)

// reply is a whole response, so that a handler which fails has written nothing.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	maps.Copy(w.Header(), r.header)
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="indexgate"`)
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // A caller that has left cannot be told.
}

// writeAndDrain replies at once, and gives the rest of the request's body a moment to arrive. Many
// clients read nothing until they have sent it all, and would otherwise see only a broken connection.
func (r reply) writeAndDrain(w http.ResponseWriter, body io.Reader) {
	const drainLimit = 2 * time.Second
	connection := http.NewResponseController(w)
	if connection.EnableFullDuplex() != nil { // there is no connection, as in Lambda
		r.write(w)
		return
	}
	r.header.Set("Connection", "close")
	r.header.Set("Content-Length", strconv.Itoa(len(r.body)))
	r.write(w)
	if connection.Flush() == nil && connection.SetReadDeadline(time.Now().Add(drainLimit)) == nil {
		_, _ = io.Copy(io.Discard, body)
	}
}

// jsonReply turns the results of a call into those of a handler.
func jsonReply[Body any](status int, body Body, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply{}, err
	}
	return reply{status, http.Header{"Content-Type": {"application/json"}}, append(encoded, '\n')}, nil
}

func triggersReply(status int, triggers []api.Trigger, err error) (reply, error) {
	return jsonReply(status, api.Triggers{Triggers: orEmpty(triggers)}, err)
}

// orEmpty keeps a list from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// refuse makes the error for a request that cannot be served as it is.
func refuse(status int, field, format string, args ...any) *api.Problem {
	return &api.Problem{Title: http.StatusText(status), Status: status, Field: field, Detail: fmt.Sprintf(format, args...)}
}

// badField refuses one field of a request, and names it first.
func badField(field string, err error) *api.Problem {
	return refuse(http.StatusBadRequest, field, "%s: %v", field, err)
}

// problemReply is the reply to any error.
func problemReply(err error) reply {
	problem := problemOf(err)
	answer, _ := jsonReply(problem.Status, problem, nil) // Strings and a number always encode.
	answer.header.Set("Content-Type", api.ProblemType)
	if wait := search.RetryAfter(err); wait > 0 || search.StatusOf(err) == http.StatusTooManyRequests {
		answer.header.Set("Retry-After", strconv.FormatInt(max(1, budget.Seconds(wait)), 10))
	}
	return answer
}

// withoutCause makes any failure of ours a 503 that says nothing of the store or the search service,
// for a caller who may not know of them. The log still has the cause.
func withoutCause(err error) error {
	if err == nil || !web.Retryable(problemOf(err).Status) {
		return err
	}
	return fmt.Errorf("%w: %w", refuse(http.StatusServiceUnavailable, "", "the request could not be served: send it again. The function's log has the cause"), err)
}

// problemOf gives 503 for whatever is not the caller's fault, since that is the status that senders repeat.
func problemOf(err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	status, field := http.StatusServiceUnavailable, ""
	switch _, unknownIndexer := errors.AsType[*names.NotFoundError](err); {
	case unknownIndexer:
		status, field = http.StatusNotFound, "indexers"
	case errors.Is(err, trigger.ErrUnknown):
		status = http.StatusNotFound
	case errors.Is(err, trigger.ErrForgotten):
		status = http.StatusGone
	case errors.Is(err, trigger.ErrEnded), errors.Is(err, trigger.ErrTooManyCancelled):
		status = http.StatusConflict
	}
	return refuse(status, field, "%s", web.Excerpt(err.Error()))
}
