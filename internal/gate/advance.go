package gate

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// Why an attempt fails when its indexer is gone or switched off.
const (
	WhyDeleted  = "the indexer does not exist; it may have been deleted"
	WhyDisabled = "the indexer is disabled"
)

// AdvanceRequest is the input of Advance: one check of an attempt, and what is needed to make the requests that follow from it.
type AdvanceRequest struct {
	Indexer string
	Attempt run.Attempt
	// Status is a status that was just read. If it is nil, Advance reads one.
	Status *run.Status
	// Allowed means that the budget allows a new run now.
	Allowed bool
	// CrowdedAt is as in run.View.
	CrowdedAt time.Time
	// Watch is what is known of the budget, and Refresh returns it with a reading taken after the call.
	Watch   budget.Watch
	Refresh func(context.Context) (budget.Watch, error)
	// SaveIntent, if set, must store the attempt durably. It is called before each POST, and if it fails the POST is not
	// sent.
	SaveIntent func(run.Attempt) error
}

// Outcome is the state of an attempt after a turn.
type Outcome struct {
	Attempt run.Attempt
	Step    run.Step // its action is Wait, AskPermission, Continue or Done
	Status  run.Status
	// Gone means that the attempt failed because the indexer is deleted or disabled.
	Gone bool
}

// Advance takes an attempt as far as it can go without waiting. The caller must keep the outcome's attempt even after
// an error, because a POST may have taken effect. The next turn finds out whether it did.
func (g Gate) Advance(ctx context.Context, t AdvanceRequest) (Outcome, error) {
	out := Outcome{Attempt: t.Attempt}
	view := run.View{Allowed: t.Allowed, CrowdedAt: t.CrowdedAt, Watch: t.Watch}
	status, reread := t.Status, false
	for {
		if status == nil {
			read, err := g.Search.Status(ctx, t.Indexer)
			if search.NotFound(err) {
				return g.Deleted(out.Attempt, t.Watch.Last), nil
			} else if err != nil {
				return out, err
			}
			status = &read
		}
		out.Status, view.Status = *status, *status
		next, step := out.Attempt.Next(view)
		// The time decides which runs count and when a POST is repeated, so neither may rest on one Date that looks wrong.
		posts := step.Action == run.SendReset || step.Action == run.SendRun
		if status.TimeJumped && !reread && (posts || next.Mark != out.Attempt.Mark) {
			status, reread = nil, true
			continue
		}
		switch step.Action {
		case run.ReadBudget:
			watch, err := t.Refresh(ctx)
			if err != nil {
				return out, err
			}
			view.Watch, view.Fresh = watch, true
		case run.SendReset, run.SendRun:
			var err error
			if out, err = g.post(ctx, t, out, next, step.Action); err != nil || out.Attempt.Phase != run.WasReset {
				return out, err
			}
			status = nil // the run's mark must come after the reset
		default:
			out.Attempt, out.Step = next, step
			return out, nil
		}
	}
}

// post sends a reset or a run, once.
func (g Gate) post(ctx context.Context, t AdvanceRequest, out Outcome, intent run.Attempt, action run.Action) (Outcome, error) {
	send, verb := g.Search.Run, "run"
	if action == run.SendReset {
		send, verb = g.Search.Reset, "reset"
	}
	// Check the definition before a reset, which cannot be undone, and before the second request for a run, because a
	// disabled indexer may accept requests and start nothing.
	if action == run.SendReset || intent.Sent == 2 {
		if why := g.WhyCannotRun(ctx, t.Indexer); why != "" {
			return out.gone(why), nil
		}
	}
	if t.SaveIntent != nil {
		if err := t.SaveIntent(intent); err != nil {
			return out, err
		}
	}
	out.Attempt = intent
	err := send(ctx, t.Indexer)
	switch {
	case err == nil:
		out.Attempt = intent.Replied(run.ReplyAccepted)
	case search.StatusOf(err) == http.StatusConflict && !search.NotFromService(err):
		out.Attempt = intent.Replied(run.ReplyConflict)
	case search.NotFound(err):
		return out.gone(WhyDeleted), nil
	case Rejected(err):
		if why := g.WhyCannotRun(ctx, t.Indexer); why != "" {
			return out.gone(why), nil
		}
		out.Attempt, out.Step = intent.Again(), run.Failure(fmt.Sprintf("the service refused the %s: %v", verb, err), true)
	default:
		return out, err
	}
	return out, nil
}

// WhyCannotRun returns WhyDeleted or WhyDisabled if the indexer's definition shows that it cannot run.
// It returns "" if the indexer can run, or if the definition cannot be read.
func (g Gate) WhyCannotRun(ctx context.Context, name string) string {
	indexer, err := g.Search.Indexer(ctx, name)
	switch {
	case search.NotFound(err):
		return WhyDeleted
	case err == nil && indexer.Disabled:
		return WhyDisabled
	}
	return ""
}

// Deleted is the outcome of an attempt whose indexer has been deleted. Its run is still charged to the
// budget, though no history shows it.
func (g Gate) Deleted(a run.Attempt, b budget.Budget) Outcome {
	out := Outcome{Attempt: a}.gone(WhyDeleted)
	out.Step.Ran = a.Span(g.Search.Now(), b.RunLimit())
	return out
}

func (o Outcome) gone(why string) Outcome {
	o.Attempt, o.Step, o.Gone = o.Attempt.Again(), run.Failure(why, false), true
	return o
}
