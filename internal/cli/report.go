package cli

import (
	"context"

	"indexgate/internal/api"
	"indexgate/internal/cli/input"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/fleet"
	"indexgate/internal/gate"
	"indexgate/internal/report"
	"indexgate/internal/text"
)

// reportReply is the result of the mode report.
type reportReply struct {
	*result.Result
	report.Report
	QuotaSeconds *int64         `json:"quota-seconds"`
	Indexers     []report.Usage `json:"indexers"`
}

// reportMode says where the budget goes, and blocks the step if the rule would refuse a run.
func reportMode(ctx context.Context, s *invocation) error {
	if s.Request.Estimate > 0 {
		s.Log.Warn("A report prices no run, so estimate is not used.")
	}
	f, d, err := snapshot(ctx, s)
	if err != nil {
		return err
	}
	r := report.New(f)
	s.reply = reportReply{s.Result, r, d.QuotaSeconds, r.Indexers}
	s.show(view.Report(r, d))
	warnAll(s, r.Warnings)
	if s.Result.Message = r.Verdict.Text + " " + text.Clip(r.Verdict.Error, view.ShownMessage); !d.Allowed {
		return s.Block(s.Result.Message)
	}
	return nil
}

// snapshot reads the fleet for a report or a plan, and sets the outputs of the decision.
func snapshot(ctx context.Context, s *invocation) (fleet.Snapshot, api.Decision, error) {
	var f fleet.Snapshot
	err := s.Retry(ctx, progress.Throttled, func() (err error) {
		f, err = s.gate.Snapshot(ctx, gate.FleetRequest{
			Request: s.Request, Skillsets: s.in.Mode == input.ModeReport,
			Progress: func(done, total int) { s.Log.Progress("Reading indexers", done, total) },
		})
		return err
	})
	if err != nil {
		return f, api.Decision{}, err
	}
	d := api.NewDecision(gate.Assessment{Decision: f.Decision, CommittedKnown: true})
	s.Result.SetDecision(d)
	return f, d, nil
}

func warnAll(s *invocation, warnings []string) {
	for _, warning := range warnings {
		s.Log.Warn(warning)
	}
}
