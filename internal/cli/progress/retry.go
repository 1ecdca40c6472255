package progress

import (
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

// A step gives up once it has met giveUpCount errors in a row, over GiveUpAfter.
const (
	GiveUpAfter = 5 * time.Minute
	giveUpCount = 4
)

// Errors is a series of errors with no success between them. The zero value is an empty series.
type Errors struct {
	Last  error
	count int
	since time.Time
}

// Explain adds the last error, if there is one, to the reason why the step stops.
func (e Errors) Explain(why error) error {
	if e.Last == nil || errors.Is(why, e.Last) {
		return why
	}
	return fmt.Errorf("%w; the last error was: %s", why, e.Last.Error())
}

// RetryAfterError adds err to the series and returns when to try again. It returns an error if
// another try is of no use.
func (s Step) RetryAfterError(e *Errors, err error) (time.Time, error) {
	now := s.Timer.Now()
	if e.count == 0 {
		e.since = now
	}
	e.count, e.Last = e.count+1, err
	asked := RetryAfter(err)
	switch {
	case !Temporary(err):
		return now, err
	case asked > 0 && asked >= s.Timer.Left():
		return now, fmt.Errorf("%w; the service's Retry-After asks for a wait of %s, which outlasts the timeout", err, budget.Human(asked))
	case e.count >= giveUpCount && now.Sub(e.since) >= GiveUpAfter:
		return now, fmt.Errorf("gave up after %s of errors: %w", budget.Human(now.Sub(e.since)), err)
	}
	pause := max(run.Pause(e.count-1, 0), asked)
	s.Log.Logf("%v; looking again in %s", err, budget.Human(pause))
	return now.Add(pause), nil
}

// Temporary reports whether err may go away by itself.
func Temporary(err error) bool {
	status := max(search.StatusOf(err), api.StatusOf(err))
	refused := status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
	return !refused && !gate.Denied(err) && !errors.Is(err, web.ErrWaitTooLong) && result.ExitCode(err) != result.ExitBadInput
}

// RetryAfter is how long the service asked us to wait when it answered with err, or zero.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*search.Error](err); ok {
		return failure.RetryAfter
	}
	return 0
}
