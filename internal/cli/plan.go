package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/sosodev/duration"

	"indexgate/internal/budget"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/fleet"
	"indexgate/internal/gate"
	"indexgate/internal/plan"
	"indexgate/internal/text"
)

// planReply is the result of the mode plan. Its figures are for one day.
type planReply struct {
	*result.Result
	Fits             bool   `json:"fits"`
	AvailableSeconds *int64 `json:"available-seconds"` // nil with no quota
	BeforeSeconds    int64  `json:"before-seconds"`
	AfterSeconds     int64  `json:"after-seconds"`
	OverSeconds      int64  `json:"over-seconds"`
	FairShareSeconds *int64 `json:"fair-share-seconds"`
	// MayStartSeconds is the runtime of the runs that the writes could start.
	MayStartSeconds int64     `json:"may-start-seconds"`
	Changes         int       `json:"changes"`
	Written         int       `json:"written"`
	Warnings        []string  `json:"warnings"`
	Indexers        []planRow `json:"indexers"`
}

// change is what became of an indexer's schedule.
type change string

const (
	changeNone      change = "unchanged"
	changeLeftAlone change = "left-alone"
	changePlanned   change = "planned"
	changeWritten   change = "written"
	changeDeferred  change = "deferred"
	changeFailed    change = "failed"
)

type planRow struct {
	Name               string        `json:"name"`
	Change             change        `json:"change"`
	Why                string        `json:"why,omitempty"`
	Before             *planSchedule `json:"before"`
	After              *planSchedule `json:"after"`
	Basis              fleet.Basis   `json:"basis"`
	RunSeconds         int64         `json:"run-seconds"`
	BeforeSeconds      int64         `json:"before-seconds"`
	AfterSeconds       int64         `json:"after-seconds"`
	FairShareDocuments int64         `json:"fair-share-documents,omitempty"`
	// NoEvents marks an indexer that loses its schedule, and that no event will ever trigger.
	NoEvents bool `json:"no-events,omitempty"`
}

// planSchedule is a schedule as Azure takes it, so that an old one can be put back as it is printed.
type planSchedule struct {
	Interval  string    `json:"interval"`
	StartTime time.Time `json:"startTime"`
}

func newPlanSchedule(s *fleet.Schedule) *planSchedule {
	if s == nil {
		return nil
	}
	return &planSchedule{duration.Format(s.Interval), s.Start}
}

func newPlanReply(r *result.Result, p plan.Plan, w plan.Writes, warnings []string) *planReply {
	reply := &planReply{
		Result: r, Fits: p.Over == 0, BeforeSeconds: budget.Seconds(p.Before), AfterSeconds: budget.Seconds(p.After),
		OverSeconds: budget.Seconds(p.Over), MayStartSeconds: budget.Seconds(w.MayStart), Changes: len(w.Now) + len(w.Later),
		Warnings: warnings, Indexers: make([]planRow, len(p.Items)),
	}
	if p.Limited {
		reply.AvailableSeconds, reply.FairShareSeconds = new(budget.Seconds(p.Available)), new(budget.Seconds(p.FairShare))
	}
	for i, it := range p.Items {
		row := planRow{
			Name: it.Indexer, Change: changeNone, Why: it.LeftAlone, Before: newPlanSchedule(it.Before), After: newPlanSchedule(it.After),
			Basis: it.Load.Basis, RunSeconds: budget.Seconds(it.Run()), FairShareDocuments: it.Documents(p.FairShare),
			BeforeSeconds: budget.Seconds(it.Daily(it.Before)), AfterSeconds: budget.Seconds(it.Daily(it.After)),
		}
		if it.LeftAlone != "" {
			row.Change = changeLeftAlone
		} else if it.Changes() {
			row.Change, row.NoEvents = changePlanned, p.Goal == plan.Unschedule && it.NoEvents()
		}
		reply.Indexers[i] = row
	}
	return reply
}

// planOptions reads the inputs of a plan, and the rules file if there is one.
func planOptions(s *invocation) (o plan.Options, err error) {
	o = plan.Options{Reserve: s.Request.Reserve, Explicit: len(s.Request.Patterns) > 0, Estimate: s.Request.Estimate}
	switch {
	case s.in.Restore:
		o.Goal = plan.Restore
		_, o.Rules, err = readRules(s.in.RulesFile)
	case s.in.Unschedule:
		if o.Goal = plan.Unschedule; s.in.RulesFile != "" {
			_, o.Rules, err = readRulesToExtend(s.in.RulesFile)
		}
	case s.in.RulesFile != "":
		s.Log.Warn("A plan uses rules only with unschedule or restore, so the file is not used.")
	}
	return o, err
}

// planMode shows schedules that fit the quota, their removal or their return, and with apply writes them.
func planMode(ctx context.Context, s *invocation) error {
	options, err := planOptions(s)
	if err != nil {
		return err
	}
	f, d, err := snapshot(ctx, s)
	if err != nil {
		return err
	}
	p := plan.New(f, options)
	writes := p.Writes(f.Decision)
	words := view.PlanPage{Plan: p, Writes: writes, Apply: s.in.Apply, Lockout: f.Budget.Exhausted, RulesFile: s.in.RulesFile, Rules: options.Rules}
	words.Warnings = append(f.Warnings(), words.MoveWarnings()...)
	if p.Goal == plan.Restore {
		words.Warnings = append(words.Warnings, plan.MissingFrom(f, options.Rules)...)
	}
	reply := newPlanReply(s.Result, p, writes, words.Warnings)
	s.reply = reply

	// The old schedules are printed and saved before the first write, so that an interruption loses none.
	s.show(words.Page())
	warnAll(s, reply.Warnings)
	s.Result.Message = words.Lead()
	switch {
	case p.Over > 0:
		s.Result.Allowed, s.Result.Reason = false, budget.ExceedsQuota
		return s.Block(words.Lead() + " No schedule was changed.")
	case !s.in.Apply || reply.Changes == 0:
		return nil
	}
	if p.Goal == plan.Unschedule && s.in.RulesFile != "" {
		if err := saveSchedules(s.in.RulesFile, p); err != nil {
			return fmt.Errorf("%w; no schedule was removed", err)
		}
		note := &view.Page{}
		note.Linef("The schedules are saved in %s. Keep that file, and start its timers now with: indexgate rules apply %[1]s", s.in.RulesFile)
		s.show(note)
	}
	if err := applyPlan(ctx, s, p, writes, reply); err != nil || len(writes.Later) == 0 {
		return err
	}
	s.Result.Allowed, s.Result.Reason = false, budget.Low
	return s.Block(fmt.Sprintf("Blocked: %s not written, because a write may start a run that the budget cannot spare (%s); %s; apply again then, or set priority to urgent to spend the reserve.",
		text.Count(len(writes.Later), "schedule"), view.Figures(d), view.Refill(d)))
}

// applyPlan writes what the budget allows now, and says what came of it.
func applyPlan(ctx context.Context, s *invocation, p plan.Plan, writes plan.Writes, reply *planReply) error {
	for _, i := range writes.Later {
		reply.Indexers[i].Change, reply.Indexers[i].Why = changeDeferred, "the budget cannot spare the run that a write may start"
	}
	changes := make([]gate.Rescheduling, len(writes.Now))
	for n, i := range writes.Now {
		changes[n] = gate.Rescheduling{Indexer: p.Items[i].Indexer, From: p.Items[i].Before, To: p.Items[i].After}
	}
	var failures []planRow
	for n, err := range s.gate.Reschedule(ctx, changes, func(done, total int) { s.Log.Progress("Writing schedules", done, total) }) {
		row := &reply.Indexers[writes.Now[n]]
		if err != nil {
			row.Change, row.Why = changeFailed, err.Error()
			failures = append(failures, *row)
			continue
		}
		row.Change = changeWritten
		reply.Written++
	}
	s.Result.Message = fmt.Sprintf("Wrote %d of %s.", reply.Written, text.Count(reply.Changes, "schedule"))
	out := &view.Page{}
	out.Gap()
	out.Linef("%s", s.Result.Message)
	out.Table(view.FewRows, []string{"Not written", "Why"}, len(failures), func(i int) []string {
		return []string{failures[i].Name, text.Clip(failures[i].Why, view.ShownMessage)}
	})
	s.show(out)
	switch {
	case len(failures) == 0:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("apply again to write the rest: %w", ctx.Err())
	}
	return fmt.Errorf("%s could not be written, and another apply tries only what is left; %s: %s",
		text.Count(len(failures), "schedule"), failures[0].Name, failures[0].Why)
}
