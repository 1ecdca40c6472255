// Package remote runs indexers through the function. The function decides, since only it can keep
// racing workflows from spending the same seconds. The step follows its triggers and applies on-low.
package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/gate"
	"indexgate/internal/text"
)

// Run is the mode run. The function carries out a reset once for each resetKey, which may be empty.
func Run(ctx context.Context, s progress.Step, function *api.Client, resetKey string) error {
	before, err := readBudget(ctx, s, function)
	if err != nil {
		return err
	}
	if s.Request.ExtraRuns > 0 { // a trigger cannot carry them, so they are checked first
		if d, err := s.Decide(ctx, Decider(function, s.Request)); err != nil || !d.Allowed {
			return s.StartNothing(d, err)
		}
	}
	f := &follower{step: s, rows: progress.NewRows(s), function: function, outputs: decisionOutputs{step: s, function: function}}
	again := progress.Throttled
	if before != nil { // the function has answered, so its URL and token are right
		again = progress.Temporary
	}
	r := s.Request
	request := api.TriggerRequest{
		Indexers: r.Patterns, Priority: r.Priority, Reset: r.Reset, EstimateSeconds: r.Estimate.Seconds(), Awaited: s.OnLow != progress.Queue,
		Endpoint: s.RequiredEndpoint,
	}
	triggers, err := f.submit(ctx, request, resetKey, again)
	if err != nil {
		return MarkBadInput(err)
	}
	s.Log.Logf("The function accepted the triggers.")
	var estimated int64
	for _, trigger := range triggers {
		x := &result.Row{Name: trigger.Indexer, Trigger: trigger.ID, EstimatedSeconds: trigger.EstimateSeconds}
		s.Result.Indexers, f.triggers = append(s.Result.Indexers, x), append(f.triggers, &followed{Row: x})
	}
	if resetKey != "" {
		err = f.replaceEarlierRuns(ctx, request, triggers)
	}
	for i, t := range f.triggers {
		if !t.Done() {
			f.update(f.triggers[i:i+1], triggers[i:i+1])
		}
		estimated += t.EstimatedSeconds
	}
	if before != nil {
		f.outputs.allowed = presumeAllowed(*before, estimated)
	}
	if err == nil {
		err = f.follow(ctx)
	}
	if err != nil {
		f.abandon(ctx, err)
	}
	return f.rows.Conclude(err, f.outputs.refusal)
}

// optionalReading is the longest that a step waits for a budget which it can do without.
const optionalReading = 15 * time.Second

// readBudget returns the budget as it stands before the triggers, and checks daily-cap against the
// function's. With on-low: queue the triggers go in even if the budget cannot be read; it is then nil.
func readBudget(ctx context.Context, s progress.Step, function *api.Client) (*api.Budget, error) {
	limit := budget.Seconds(s.Request.Cap)
	optional := s.OnLow == progress.Queue && limit == 0
	reading := ctx
	if optional { // a service that hangs must not use up the time in which to store the triggers
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, min(optionalReading, s.Timer.Left()/4))
		defer cancel()
	}
	var b api.Budget
	err := s.Retry(ctx, func(err error) bool { return !optional && progress.Throttled(err) }, func() (err error) {
		b, err = function.Budget(reading)
		return err
	})
	switch {
	case err != nil && optional && progress.Temporary(err) && s.Timer.Err(ctx) == nil:
		s.Log.Warn(err.Error())
		return nil, nil
	case err != nil:
		return nil, err
	case limit > 0 && limit != b.DailyCapSeconds:
		return nil, result.BadInput("daily-cap", "the function keeps its own cap (INDEXGATE_DAILY_CAP): leave it out, or give the same")
	}
	return &b, nil
}

// submit hands triggers over. Every try carries the same key, so a lost reply does not double them.
func (f *follower) submit(ctx context.Context, request api.TriggerRequest, key string, again func(error) bool) (triggers []api.Trigger, err error) {
	key = cmp.Or(key, rand.Text())
	// If the step stopped while the request was on its way, there would be triggers that it cannot withdraw.
	sending, cancel := withGrace(ctx)
	defer cancel()
	err = f.step.Retry(ctx, again, func() (err error) {
		request.SettleSeconds = math.Ceil(f.step.SettleLeft().Seconds())
		triggers, err = f.function.Submit(sending, request, key)
		return err
	})
	if err != nil && progress.Temporary(err) {
		f.step.Log.Warn("The function may have stored the triggers although it did not confirm them; see indexgate queue.")
	}
	return triggers, err
}

// replaceEarlierRuns handles a job that is run again. Its key gets back the first job's triggers, and
// one whose run has begun may miss this step's changes. Each such trigger is replaced with one for an
// ordinary run. If that fails, so do their indexers.
func (f *follower) replaceEarlierRuns(ctx context.Context, request api.TriggerRequest, triggers []api.Trigger) error {
	earlier := map[string]int{}
	request.Indexers, request.Reset = nil, false
	for i, t := range triggers {
		// A new trigger can be running already, but not while the step settles, and its run cannot show yet.
		if t.State == api.Succeeded || t.State == api.Running && (f.step.SettleLeft() > 0 || t.Run != nil && !t.Run.StartedAt.IsZero()) {
			earlier[t.Indexer], request.Indexers = i, append(request.Indexers, t.Indexer)
		}
	}
	if len(earlier) == 0 {
		return nil
	}
	f.step.Log.Logf("An earlier job with the same key has reset %s; asking for a run with no second reset.", text.Some(request.Indexers))
	fresh, err := f.submit(ctx, request, "", progress.Temporary)
	for _, t := range fresh {
		if i, ok := earlier[t.Indexer]; ok {
			triggers[i], f.triggers[i].Trigger = t, t.ID
		}
	}
	if err != nil {
		for _, name := range request.Indexers {
			f.rows.EndEarly(f.triggers[earlier[name]].Row, false, err)
		}
	}
	return err
}

// ResetKey returns the key under which the function resets once, however often the job is run. It comes
// from the input idempotency-key, or else from the step's identity in its workflow run. A run with no
// reset has no key, because it must begin after this very step.
func ResetKey(r gate.Request, given, stepIdentity string) string {
	if given == "" && stepIdentity != "" {
		given = fmt.Sprintln(stepIdentity, r.Patterns, r.Priority, r.Estimate)
	}
	if !r.Reset || given == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(given))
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
