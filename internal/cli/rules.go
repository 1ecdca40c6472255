package cli

import (
	"context"
	"fmt"

	"indexgate/internal/api"
	"indexgate/internal/cli/input"
	"indexgate/internal/cli/view"
	"indexgate/internal/text"
)

// rulesMode shows the function's rules, checks a rules file, or applies one.
func rulesMode(ctx context.Context, s *invocation) error {
	if s.in.Verb == input.VerbShow {
		set, err := s.ask(ctx, s.function.Rules)
		if err == nil {
			s.Log.Print(string(set.YAML()))
		}
		return err
	}
	_, set, err := readRules(s.in.RulesFile)
	if err != nil {
		return err
	}
	if s.in.Verb == input.VerbCheck {
		s.reply = set
		s.Pass(fmt.Sprintf("%s is valid, and has %s. Applying it also tells which patterns match no indexer.", s.in.RulesFile, text.Count(set.Len(), "rule")))
		return nil
	}
	applied, err := s.ask(ctx, func(ctx context.Context) (api.RulesApplied, error) { return s.function.ApplyRules(ctx, set) })
	if err != nil {
		return err
	}
	s.show(view.RulesApplied(set.Len(), applied))
	if len(applied.Unmatched) > 0 {
		s.Log.Warn("No indexer matches " + text.Some(applied.Unmatched) + " yet.")
	}
	return nil
}
