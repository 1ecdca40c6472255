package cli

import (
	"context"

	"indexgate/internal/cli/direct"
	"indexgate/internal/cli/remote"
	"indexgate/internal/cli/view"
)

// checkMode decides, and starts nothing.
func checkMode(ctx context.Context, s *invocation) error {
	decider := direct.Decider(s.gate, s.Request)
	if s.ViaFunction {
		decider = remote.Decider(s.function, s.Request)
	}
	d, err := s.Decide(ctx, decider)
	if err != nil {
		return err
	}
	s.Result.AddRows(d.Indexers)
	if !d.Allowed {
		return s.Block(s.Refusal(d))
	}
	s.Pass("Allowed: " + view.Figures(d) + ". This check started nothing; the mode run starts indexers.")
	return nil
}

// runMode decides, starts the indexers and follows their runs.
func runMode(ctx context.Context, s *invocation) error {
	if s.ViaFunction {
		return remote.Run(ctx, s.Step, s.function, remote.ResetKey(s.Request, s.in.IdempotencyKey, s.runner.StepIdentity()))
	}
	return direct.Run(ctx, s.Step, s.gate)
}
