package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/names"
	"indexgate/internal/text"
	"indexgate/internal/verify"
)

// verifyReply is the result of the command verify.
type verifyReply struct {
	Message *string        `json:"message"`
	Checks  []verify.Check `json:"checks"`
}

// verify checks the assumptions about Azure. It only reads, unless an indexer is named.
func (s *step) verify(ctx context.Context) error {
	patterns := s.in.request.Patterns
	if len(patterns) > 1 || slices.ContainsFunc(patterns, names.IsGlob) {
		return badInput("indexers", "verify runs the indexer that you name, so give one name and no glob, or none to only read")
	}
	if err := s.refuseWait(); err != nil {
		return err
	}
	checks, err := verify.ReadOnly(ctx, s.gate)
	if err != nil {
		return err
	}
	tried := verify.Untried("it takes a run: name an indexer to have it run once")
	if len(patterns) == 1 {
		tried, err = s.trial(ctx)
	}
	checks = append(checks, tried...)
	s.reply = verifyReply{&s.result.Message, checks}

	tally := map[verify.Result]int{}
	for _, c := range checks {
		tally[c.Result]++
	}
	s.result.Message = fmt.Sprintf("Of %d assumptions, %d held, %d broken, %d not observable.",
		len(checks), tally[verify.Held], tally[verify.Broken], tally[verify.NotObservable])
	p := &page{}
	p.title(modeVerify, s.result.Message)
	p.gap()
	for _, c := range checks {
		p.linef("%s: %s", strings.ToUpper(strings.ReplaceAll(string(c.Result), "-", " ")), c.Assumption)
		p.quote(text.Clip(c.Evidence, shownMessage))
	}
	s.show(p)
	if err == nil && tally[verify.Broken] > 0 {
		return errors.New(s.result.Message + " docs/verify.md says what each means for you.")
	}
	return err
}

// trial runs the named indexer once, if the rule allows it. In a lockout a run costs nothing, and
// shows how the service refuses it.
func (s *step) trial(ctx context.Context) ([]verify.Check, error) {
	verdict, err := s.gate.Decide(ctx, s.in.request)
	if err != nil {
		return verify.Untried("the run was not started"), err
	}
	if !verdict.Allowed && !verdict.Reading.Exhausted {
		d := api.NewDecision(verdict)
		return verify.Untried("the budget cannot spare the run"), s.low(fmt.Sprintf("Blocked: %s; %s.", shortfall(d), refill(d)))
	}
	priced := verdict.Runs[0]
	if why := s.gate.Unfit(ctx, priced.Indexer); why != "" {
		return verify.Untried(why), badInput("indexers", "%s: %s", priced.Indexer, why)
	}
	return verify.Trial{
		Search: s.gate.Search, Clock: s.Clock, Indexer: priced.Indexer, Estimate: priced.Estimate,
		Log: func(line string) { s.logf("%s", line) },
	}.Run(ctx)
}
