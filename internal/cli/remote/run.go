// Package remote runs indexers through the function. The function decides, since only it can keep
// racing workflows from spending the same seconds. The step follows its triggers and applies on-low.
package remote

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/gate"
	"indexgate/internal/text"
)

// Run is the mode run. Identity stays the same when the job is run again, and keys a reset; it may be empty.
func Run(ctx context.Context, s progress.Step, function *api.Client, identity string) error {
	before, err := readBudget(ctx, s, function)
	if err != nil {
		return err
	}
	triggers, err := submit(ctx, s, function, resetKey(s.Request, identity))
	if err != nil {
		return MarkBadInput(err)
	}
	f := &follower{step: s, rows: progress.NewRows(s), function: function, serviceReadAt: s.Timer.Now()}
	f.outputs = decisionOutputs{step: s, function: function}
	var estimated int64
	for _, trigger := range triggers {
		x := &result.Row{Name: trigger.Indexer, Trigger: trigger.ID, EstimatedSeconds: trigger.EstimateSeconds}
		s.Result.Indexers, f.triggers = append(s.Result.Indexers, x), append(f.triggers, &followed{Row: x})
		estimated += x.EstimatedSeconds
	}
	if before != nil {
		f.outputs.allowed = presumeAllowed(*before, estimated)
	}
	s.Log.Logf("The function accepted the triggers.")
	f.update(f.triggers, triggers)
	if err = f.follow(ctx); err != nil {
		f.abandon(ctx, err)
	}
	return f.rows.Conclude(err, f.outputs.refusal)
}

// readBudget returns the budget as it stands before the triggers, and checks daily-cap against the
// function's. With on-low: queue the triggers go in even if the budget cannot be read; it is then nil.
func readBudget(ctx context.Context, s progress.Step, function *api.Client) (*api.Budget, error) {
	b, err := function.Budget(ctx)
	limit := budget.Seconds(s.Request.Cap)
	switch {
	case err != nil && s.OnLow == progress.Queue && limit == 0 && progress.Temporary(err) && s.Timer.Err(ctx) == nil:
		s.Log.Warn(err.Error())
		return nil, nil //nolint:nilnil // As the comment says.
	case err != nil:
		return nil, err
	case limit > 0 && limit != b.DailyCapSeconds:
		return nil, result.BadInput("daily-cap", "the function keeps its own cap (INDEXGATE_DAILY_CAP): leave it out, or give the same")
	}
	return &b, nil
}

// submit hands the triggers over. A reset carries a key, so that it happens once however often the
// job is run. A run has none, because it must begin after this very step.
func submit(ctx context.Context, s progress.Step, function *api.Client, key string) ([]api.Trigger, error) {
	r := s.Request
	request := api.TriggerRequest{
		Indexers: r.Patterns, Priority: r.Priority, Reset: r.Reset, EstimateSeconds: r.Estimate.Seconds(), Awaited: s.OnLow != progress.Queue,
	}
	// If the step stopped while the request was on its way, there would be triggers that it cannot withdraw.
	ctx, cancel := withGrace(ctx)
	defer cancel()
	triggers, err := function.Submit(ctx, request, key)
	if err != nil || !r.Reset {
		return triggers, err
	}

	// A trigger whose run has begun already answers an earlier request, and may miss this step's changes.
	var stale []string
	for _, t := range triggers {
		if t.State == api.Succeeded || t.State == api.Running && t.Run != nil && !t.Run.StartedAt.IsZero() {
			stale = append(stale, t.Indexer)
		}
	}
	if len(stale) == 0 {
		return triggers, nil
	}
	s.Log.Logf("This workflow run has reset %s already; asking for a run with no second reset.", text.Some(stale))
	request.Indexers, request.Reset = stale, false
	fresh, err := function.Submit(ctx, request, "")
	return append(slices.DeleteFunc(triggers, func(t api.Trigger) bool { return slices.Contains(stale, t.Indexer) }), fresh...), err
}

// resetKey is empty without a reset or an identity.
func resetKey(r gate.Request, identity string) string {
	if !r.Reset || identity == "" {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendln(nil, identity, r.Patterns, r.Priority, r.Estimate))
	return "indexgate-" + hex.EncodeToString(sum[:16])
}

// grace is how long a request may go on after the step has been told to stop. Two of them fit in
// the 10 seconds that a cancelled step has.
const grace = 3500 * time.Millisecond

// withGrace returns a context that ends a little after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return graced, func() { stop(); cancel() }
}
