package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/text"
)

// Report is where the budget went, what is wrong, and what would help. Its JSON form is public.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// RunsOutAt is nil if the budget lasts until the refill at this pace, or is spent already.
	RunsOutAt      *time.Time `json:"runs-out-at"`
	SecondsPerHour int64      `json:"seconds-per-hour"`
	// Casualties are the indexers whose last runs the quota ended. They need nothing but the refill.
	Casualties []Casualty `json:"casualties"`
	// Failures need troubleshooting. So do DocumentFailures, of runs that Azure calls a success.
	Failures         []FailureGroup `json:"failures"`
	DocumentFailures []FailureGroup `json:"document-failures"`
	Advice           []Advice       `json:"advice"`
	// Warnings say what could not be read, and so is missing from the rest.
	Warnings []string `json:"warnings"`
	Indexers []Usage  `json:"indexers"` // by runtime used, most first
}

// Usage is one indexer's part in the budget. A figure is zero, and left out, where it is unknown.
type Usage struct {
	Indexer            string  `json:"name"`
	KnowledgeSource    string  `json:"knowledge-source,omitempty"`
	UsedSeconds        int64   `json:"used-seconds"`
	Share              float64 `json:"share"` // of the runtime used in this window, from 0 to 1
	UsualSeconds       int64   `json:"usual-seconds,omitempty"`
	SecondsPerDocument float64 `json:"seconds-per-document,omitempty"`
	LastResult         Result  `json:"last-result"`
}

// Result is how an indexer's last run went. The values are public: these, and the other run.Causes.
type Result string

// The results that are not a run.Cause.
const (
	Succeeded  Result = "succeeded"
	Partial    Result = "partial" // some documents failed
	Running    Result = "running"
	NeverRun   Result = "never-run"
	Unreadable Result = "unreadable"
)

// Casualty is an indexer whose last runs the quota refused or stopped.
type Casualty struct {
	Indexer string `json:"name"`
	// Refused counts the refusals since its last other run, as far as its history reaches.
	Refused int `json:"refused"`
	// StoppedAt is when a run was ended half done, if one was.
	StoppedAt time.Time `json:"stopped-at,omitzero"`
}

// New makes the report on a snapshot. The verdict is on the whole service, and the rest on the named members.
func New(f gate.Fleet) Report {
	spending := DateSpending(f)
	watch := budget.Watch{Last: f.Reading, Lockout: spending.Lockout}
	situation := Situation{Budget: f.Budget, Lockout: spending.Lockout, SpentBy: spending.By, Committed: f.Committed, Reserve: f.Reserve}
	r := Report{Casualties: []Casualty{}, Indexers: []Usage{}, Advice: advise(f, spending), Warnings: Unread(f)}

	var used time.Duration
	for i := range f.Members {
		used += f.Members[i].Used
	}
	var failed, partial []Standing
	for i := range f.Members {
		m := &f.Members[i]
		e := endingOf(m, watch)
		standing := Standing{Indexer: m.Name, Used: m.Used, Failure: e.failure}
		situation.Indexers = append(situation.Indexers, standing)
		if !m.Named {
			continue
		}
		failed, partial = append(failed, standing), append(partial, Standing{Indexer: m.Name, Failure: e.documentFailure})
		if e.casualty.Refused > 0 || !e.casualty.StoppedAt.IsZero() {
			r.Casualties = append(r.Casualties, e.casualty)
		}
		r.Indexers = append(r.Indexers, Usage{
			Indexer: m.Name, KnowledgeSource: m.KnowledgeSource, LastResult: e.result,
			UsedSeconds: budget.Seconds(m.Used), Share: Round(shareOf(m.Used, max(used, f.Budget.Used))),
			UsualSeconds:       budget.Seconds(cmp.Or(m.Costs.Usual, m.Costs.Longest, m.Habit.Idle.Mean())),
			SecondsPerDocument: Round(PerDocument(m.Habit).Seconds()),
		})
	}
	slices.SortStableFunc(r.Indexers, func(a, b Usage) int { return cmp.Compare(b.UsedSeconds, a.UsedSeconds) })
	r.Failures, r.DocumentFailures = GroupFailures(failed), GroupFailures(partial)
	r.Verdict = situation.Verdict()
	r.SecondsPerHour = budget.Seconds(r.Verdict.Forecast.PerHour)
	if at := r.Verdict.Forecast.RunsOutAt; !at.IsZero() {
		r.RunsOutAt = &at
	}
	return r
}

// ending is what an indexer's last runs come to.
type ending struct {
	result                   Result
	casualty                 Casualty
	failure, documentFailure string
}

// endingOf looks behind the runs that the quota ended, since a failure from before the lockout will
// still be there after the refill.
func endingOf(m *gate.Member, watch budget.Watch) ending {
	e := ending{casualty: Casualty{Indexer: m.Name}}
	if m.Err != nil {
		e.result = Unreadable
	} else if m.InFlight {
		e.result = Running
	}
	for _, streak := range m.Recent {
		if !run.EndedByQuota(streak.Entry, watch) {
			e.settle(streak.Entry)
			break
		}
		cause := run.Judge(streak.Entry, watch)
		if e.result = cmp.Or(e.result, Result(cause)); cause == run.QuotaStopped {
			e.casualty.StoppedAt = streak.Ended()
			break
		}
		e.casualty.Refused += streak.Runs
	}
	if m.Broken {
		e.failure = cmp.Or(e.failure, `the indexer's status is "error": it needs mending before it can run`)
	}
	e.result = cmp.Or(e.result, NeverRun)
	return e
}

// settle takes in the newest run that the quota left alone.
func (e *ending) settle(last run.Entry) {
	result := Succeeded
	switch {
	case last.HitTimeLimit():
		result = Result(run.HitTimeLimit)
	case !last.Succeeded():
		result, e.failure = Result(run.Failed), last.Trouble()
	case last.Failed > 0:
		result, e.documentFailure = Partial, "Azure gives no message for them"
		if len(last.Errors) > 0 {
			e.documentFailure = cmp.Or(last.Errors[0].Message, e.documentFailure)
		}
	}
	e.result = cmp.Or(e.result, result)
}

// Unread says what a snapshot lacks, and what follows from that.
func Unread(f gate.Fleet) []string {
	warnings := []string{}
	unread := slices.DeleteFunc(slices.Clone(f.Members), func(m gate.Member) bool { return m.Err == nil })
	if len(unread) > 0 {
		warnings = append(warnings, fmt.Sprintf("The status of %s could not be read, so any runs there are not counted: %v",
			text.Count(len(unread), "indexer"), unread[0].Err))
	}
	for _, list := range []struct {
		err  error
		text string
	}{
		{f.SkillsetsErr, "The skillsets could not be read, so there is no advice on skills"},
		{f.SourcesErr, "The data sources could not be read, so there is no advice on them"},
		{f.KnowledgeErr, "The knowledge sources could not be read, so generated indexers cannot be told from others"},
	} {
		if list.err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: %v", list.text, list.err))
		}
	}
	return warnings
}

// Round keeps the four decimals of a figure that mean something.
func Round(figure float64) float64 { return math.Round(figure*1e4) / 1e4 }
