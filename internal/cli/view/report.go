package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/report"
	"indexgate/internal/run"
	"indexgate/internal/text"
)

const (
	// shownCauses bounds the groups of failures.
	shownCauses = 10
	// none fills a cell whose figure is unknown.
	none = "-"
)

// Report lays out where the budget goes.
func Report(r report.Report, d api.Decision) *Page {
	p := &Page{}
	p.Title("report", r.Verdict.Text)
	if r.Verdict.Error != "" {
		p.Quote(r.Verdict.Error)
	}
	p.Gap()
	p.budget(r, d)
	p.noteWarnings(r.Warnings)
	p.usage(r.Indexers)
	p.endedByQuota(r.EndedByQuota)
	p.failures("Failures to troubleshoot", r.Failures)
	p.failures("Failed documents", r.DocumentFailures)
	if len(r.DocumentFailures) > 0 {
		p.Linef("Running again will not fix these: fix the cause, then write or reset the documents again.")
	}
	p.failures("Warnings, which can mean that content was skipped", r.RunWarnings)
	p.advice(r.Advice)
	return p
}

func (p *Page) budget(r report.Report, d api.Decision) {
	if d.QuotaSeconds == nil {
		p.Linef("Used %s today, as of %s.", Human(d.UsedSeconds), report.Clock(d.ReadAt))
		return
	}
	p.markdown.WriteString(budgetBar(d))
	fmt.Fprintf(&p.terminal, "Used %s of %s, committed %s, left %s, reserve %s (at %s).\n", Human(d.UsedSeconds),
		Human(d.QuotaSeconds), Human(d.CommittedSeconds), Human(d.RemainingSeconds), Human(&d.ReserveSeconds), report.Clock(d.ReadAt))
	switch pace := Human(&r.SecondsPerHour); {
	case r.RunsOutAt != nil:
		p.Linef("At today's pace of %s an hour it runs out at %s; %s.", pace, report.Clock(*r.RunsOutAt), Refill(d))
	case r.Verdict.State != report.Spent:
		p.Linef("At today's pace of %s an hour it lasts; %s.", pace, Refill(d))
	case d.Reason == budget.QuotaExhausted:
		p.Linef("The service refuses every run until the refill at %s.", report.Clock(d.RefillsAt))
	}
}

// noteWarnings puts in the summary what the log gets as warnings.
func (p *Page) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		p.markdown.WriteString("**Warning:** " + text.Markdown(warning) + "\n\n")
	}
}

var resultWords = map[report.Result]string{
	report.Partial:                  "finished",
	report.NeverRun:                 "never run",
	report.Unreadable:               "could not be read",
	report.Result(run.HitTimeLimit): "reached the time limit",
	report.Result(run.QuotaRefused): "refused by the quota",
	report.Result(run.QuotaStopped): "stopped by the quota",
}

func (p *Page) usage(indexers []report.Usage) {
	if len(indexers) == 0 {
		p.Linef("The service has no indexers.")
		return
	}
	p.Heading("Where the runtime went")
	limits := SomeRows
	if idle := slices.IndexFunc(indexers, func(u report.Usage) bool { return u.UsedSeconds == 0 }); idle >= 0 && len(indexers) > limits.terminal {
		limits.terminal = min(limits.terminal, max(idle, FewRows.terminal)) // rows of zeros would push the failures out of sight
	}
	p.Table(limits, []string{"Indexer", "Used", "Share", "Usual run", "A document", "Last result"}, len(indexers), func(i int) []string {
		u := indexers[i]
		used, share := Human(&u.UsedSeconds), report.Percent(u.Share)
		if u.LastResult == report.Unreadable {
			used, share = none, none
		}
		return []string{
			withSource(u.Indexer, u.KnowledgeSource), used, share, known(u.UsualSeconds), perDocument(u.SecondsPerDocument),
			lastResult(u),
		}
	})
}

func lastResult(u report.Usage) string {
	words := cmp.Or(resultWords[u.LastResult], string(u.LastResult))
	if u.DocumentsFailed > 0 {
		words += ", " + text.Count(u.DocumentsFailed, "document") + " failed"
	}
	if u.DocumentWarnings > 0 {
		words += ", " + text.Count(u.DocumentWarnings, "warning")
	}
	return words
}

func (p *Page) endedByQuota(ended []report.QuotaEnded) {
	if len(ended) == 0 {
		return
	}
	var stopped, refused []string
	refusals := 0
	for _, c := range ended {
		if !c.StoppedAt.IsZero() {
			stopped = append(stopped, c.Indexer)
		}
		if refusals += c.Refused; c.Refused > 0 {
			refused = append(refused, c.Indexer)
		}
	}
	p.Heading("Runs that the quota ended")
	if len(stopped) > 0 {
		p.Linef("Stopped, perhaps half done: %s (%s).", text.Count(len(stopped), "run"), text.Some(stopped))
	}
	if len(refused) > 0 {
		p.Linef("Refused: %s of %s (%s).", text.Count(refusals, "run"), text.Count(len(refused), "indexer"), text.Some(refused))
	}
	p.Linef("Their work needs another run after the refill: a schedule starts one by itself, and the others must be run.")
}

func (p *Page) failures(heading string, groups []report.FailureGroup) {
	if len(groups) == 0 {
		return
	}
	p.Heading(heading)
	for _, g := range groups[:min(len(groups), shownCauses)] {
		p.Linef("%s: %s", text.Count(len(g.Indexers), "indexer"), text.Some(g.Indexers))
		p.Quote(g.Message)
		if g.Messages != nil {
			p.Quote("For example, " + g.Indexers[0] + ": " + g.Messages[0])
		}
	}
	if more := len(groups) - shownCauses; more > 0 {
		p.Linef("The JSON result has %s.", text.Count(more, "more cause"))
	}
}

func (p *Page) advice(advice []report.Advice) {
	if len(advice) > 0 {
		p.Heading("Advice")
	}
	for i, a := range advice {
		if i > 0 {
			p.Gap()
		}
		header := []string{"Indexer", "Evidence"}
		if p.Linef("%s %s", a.Problem, a.Remedy); a.SavesSecondsPerDay > 0 {
			header = append(header, "Saves a day")
		}
		if a.SavesSecondsPerDay > 0 && len(a.Findings) > 1 {
			p.Linef("That would save about %s a day in all.", Human(&a.SavesSecondsPerDay))
		}
		if slices.ContainsFunc(a.Findings, func(f report.Finding) bool { return f.KnowledgeSource != "" }) {
			p.Linef("Change a generated indexer through its knowledge source.")
		}
		p.Table(FewRows, header, len(a.Findings), func(i int) []string {
			f := a.Findings[i]
			return []string{withSource(f.Indexer, f.KnowledgeSource), text.Clip(f.Evidence, ShownMessage), known(f.SavesSecondsPerDay)}[:len(header)]
		})
	}
}

func withSource(indexer, knowledgeSource string) string {
	if knowledgeSource == "" {
		return indexer
	}
	return indexer + " (knowledge source " + knowledgeSource + ")"
}

// known writes seconds of which zero means unknown.
func known(seconds int64) string {
	if seconds == 0 {
		return none
	}
	return Human(&seconds)
}

func perDocument(seconds float64) string {
	switch {
	case seconds == 0:
		return none
	case seconds < 1:
		return strconv.FormatFloat(seconds, 'g', 2, 64) + " s"
	}
	return strings.TrimSuffix(strconv.FormatFloat(seconds, 'f', 1, 64), ".0") + " s"
}
