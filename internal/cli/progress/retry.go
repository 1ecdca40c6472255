package progress

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/result"
	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/web"
)

// An HTTP 500 that keeps coming is a fault in the service that waiting is unlikely to fix. A step gives
// up after MaxFaults of them in a row: at once if they answered POSTs, and otherwise after faultsFor.
const (
	MaxFaults = 4
	faultsFor = 5 * time.Minute
)

// Errors is a series of errors with no success between them. The zero value is an empty series.
type Errors struct {
	Last error
	// Faults counts the HTTP 500s at the end of the series, of which the first came at faultsSince.
	Faults      int
	faultsSince time.Time
	count       int
}

// Explain adds the last error, if there is one, to the reason why the step stops.
func (e Errors) Explain(why error) error {
	if e.Last == nil || errors.Is(why, e.Last) {
		return why
	}
	return fmt.Errorf("%w; the last error was: %s", why, e.Last.Error())
}

// RetryAfterError adds err to the series and returns when to try again. Temporary errors are
// retried until the timeout. It returns an error if another try is of no use.
func (s Step) RetryAfterError(e *Errors, err error) (time.Time, error) {
	now := s.Timer.Now()
	e.count, e.Last = e.count+1, err
	if statusOf(err) != http.StatusInternalServerError {
		e.Faults = 0
	} else if e.Faults++; e.Faults == 1 {
		e.faultsSince = now
	}
	asked := RetryAfter(err)
	switch {
	case !Temporary(err):
		return now, err
	case asked > 0 && asked >= s.Timer.Left():
		return now, fmt.Errorf("%w; the service's Retry-After asks for a wait of %s, which outlasts the timeout", err, budget.Human(asked))
	case e.Faults >= MaxFaults && now.Sub(e.faultsSince) >= faultsFor:
		return now, fmt.Errorf("gave up after %s of errors: %w", budget.Human(now.Sub(e.faultsSince)), err)
	}
	pause := max(run.PollInterval(e.count-1, 0), asked)
	s.Log.Logf("%v; trying again in %s", err, budget.Human(pause))
	return now.Add(pause), nil
}

// Retry calls try until it succeeds, fails with an error that again does not accept, or the step must stop.
func (s Step) Retry(ctx context.Context, again func(error) bool, try func() error) error {
	var errs Errors
	for {
		err := try()
		if stop := s.Timer.Err(ctx); err != nil && stop != nil && errs.Last != nil {
			return errs.Explain(stop)
		} else if err == nil || stop != nil || !again(err) {
			return err
		}
		next, err := s.RetryAfterError(&errs, err)
		if err != nil {
			return err
		}
		if stop := s.Timer.SleepUntil(ctx, next); stop != nil {
			return errs.Explain(stop)
		}
	}
}

// Throttled reports whether err is a request to slow down. That is the only error that a step's first
// request outlives, since any other may mean a wrong address or setting, which the user should hear of at once.
func Throttled(err error) bool {
	return statusOf(err) == http.StatusTooManyRequests || statusOf(err) == http.StatusServiceUnavailable && RetryAfter(err) > 0
}

// statusOf returns the status of the reply behind err, whoever sent it, or 0 if none came.
func statusOf(err error) int {
	if reply, ok := errors.AsType[*api.ReplyError](err); ok {
		return reply.Status
	}
	return search.StatusOf(err)
}

// Temporary reports whether err may go away by itself.
func Temporary(err error) bool {
	status := api.StatusOf(err)
	refused := status != 0 && !web.Retryable(status) || gate.Rejected(err) || gate.Denied(err)
	return !refused && !errors.Is(err, web.ErrWaitTooLong) && result.ExitCode(err) != result.ExitBadInput
}

// RetryAfter is how long the service asked us to wait when it answered with err, or zero.
func RetryAfter(err error) time.Duration {
	if reply, ok := errors.AsType[*api.ReplyError](err); ok {
		return reply.RetryAfter
	}
	return search.RetryAfter(err)
}
