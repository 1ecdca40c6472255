package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/cli/input"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/names"
	"indexgate/internal/text"
	"indexgate/internal/verify"
)

// verifyReply is the result of the command verify.
type verifyReply struct {
	Message *string        `json:"message"`
	Checks  []verify.Check `json:"checks"`
}

// verifyMode checks the assumptions about Azure. It only reads, unless an indexer is named.
func verifyMode(ctx context.Context, s *invocation) error {
	patterns := s.Request.Patterns
	if len(patterns) > 1 || slices.ContainsFunc(patterns, names.IsGlob) {
		return result.BadInput("indexers", "verify runs the indexer that you name, so give one name and no glob, or none to only read")
	}
	var checks []verify.Check
	err := s.Retry(ctx, progress.Throttled, func() (err error) {
		checks, err = verify.ReadOnly(ctx, s.gate)
		return err
	})
	if err != nil {
		return err
	}
	tried := verify.Untried("it takes a run: name an indexer to have it run once")
	if len(patterns) == 1 {
		tried, err = trial(ctx, s)
	}
	checks = append(checks, tried...)
	s.reply = verifyReply{&s.Result.Message, checks}

	tally := map[verify.Result]int{}
	for _, c := range checks {
		tally[c.Result]++
	}
	s.Result.Message = fmt.Sprintf("Of %d assumptions, %d held, %d broken, %d not observable.",
		len(checks), tally[verify.Held], tally[verify.Broken], tally[verify.NotObservable])
	p := &view.Page{}
	p.Title(string(input.ModeVerify), s.Result.Message)
	p.Gap()
	for _, c := range checks {
		p.Linef("%s: %s", strings.ToUpper(strings.ReplaceAll(string(c.Result), "-", " ")), c.Assumption)
		p.Quote(text.Clip(c.Evidence, view.ShownMessage))
	}
	s.show(p)
	if err == nil && tally[verify.Broken] > 0 {
		return errors.New(s.Result.Message + " docs/verify.md says what each means for you.")
	}
	return err
}

// trial runs the named indexer once, if the rule allows it. In a lockout a run costs nothing, and
// shows how the service refuses it.
func trial(ctx context.Context, s *invocation) ([]verify.Check, error) {
	verdict, err := s.gate.Decide(ctx, s.Request)
	if err != nil {
		return verify.Untried("the run was not started"), err
	}
	if !verdict.Allowed && !verdict.Reading.Exhausted {
		d := api.NewDecision(verdict)
		return verify.Untried("the budget cannot spare the run"), s.Block(fmt.Sprintf("Blocked: %s; %s.", view.Shortfall(d), view.Refill(d)))
	}
	priced := verdict.Runs[0]
	if why := s.gate.WhyCannotRun(ctx, priced.Indexer); why != "" {
		return verify.Untried(why), result.BadInput("indexers", "%s: %s", priced.Indexer, why)
	}
	return verify.Trial{
		Search: s.gate.Search, Clock: s.Timer.Clock, Indexer: priced.Indexer, Estimate: priced.Estimate,
		Log:   func(line string) { s.Log.Logf("%s", line) },
		Retry: func(try func() error) error { return s.Retry(ctx, progress.Temporary, try) },
	}.Run(ctx)
}
