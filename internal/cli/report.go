package cli

import (
	"context"

	"indexgate/internal/api"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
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

// reportMode says where the budget goes, and sounds the alarm if the rule would refuse a run.
func reportMode(ctx context.Context, s *invocation) error {
	if s.Request.Estimate > 0 {
		s.Log.Warn("A report prices no run, so estimate is not used.")
	}
	fleet, d, err := snapshot(ctx, s)
	if err != nil {
		return err
	}
	r := report.New(fleet)
	s.reply = reportReply{s.Result, r, d.QuotaSeconds, r.Indexers}
	s.show(view.Report(r, d))
	warnAll(s, r.Warnings)
	if s.Result.Message = r.Verdict.Text + " " + text.Clip(r.Verdict.Error, view.ShownMessage); !d.Allowed {
		return s.Block(s.Result.Message)
	}
	return nil
}

// snapshot reads the fleet for a report or a plan, and sets the outputs of the decision.
func snapshot(ctx context.Context, s *invocation) (gate.Fleet, api.Decision, error) {
	fleet, err := s.gate.Snapshot(ctx, gate.FleetRequest{
		Request: s.Request, Definitions: s.in.mode == modeReport,
		Progress: func(done, total int) { s.Log.Progress("Reading indexers", done, total) },
	})
	if err != nil {
		return fleet, api.Decision{}, err
	}
	d := api.NewDecision(fleet.Assessment)
	s.Result.SetDecision(d)
	return fleet, d, nil
}

func warnAll(s *invocation, warnings []string) {
	for _, warning := range warnings {
		s.Log.Warn(warning)
	}
}
