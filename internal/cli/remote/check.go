package remote

import (
	"context"
	"net/http"

	"indexgate/internal/api"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/gate"
)

// Decider returns a function that gets the function's decision on the request.
func Decider(function *api.Client, r gate.Request) progress.Decider {
	return func(ctx context.Context) (api.Decision, error) {
		d, err := function.Check(ctx, api.CheckRequest{
			Indexers: r.Patterns, Priority: r.Priority, Reset: r.Reset, EstimateSeconds: r.Estimate.Seconds(),
			MinRemaining: r.Reserve.String(), DailyCapSeconds: r.Cap.Seconds(), ExtraRuns: r.ExtraRuns,
		})
		return d, MarkBadInput(err)
	}
}

// MarkBadInput turns the function's refusal of what the user asked for into a result.InputError.
func MarkBadInput(err error) error {
	switch api.StatusOf(err) {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return result.InputError{Err: err}
	}
	return err
}
