package server

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/report"
)

const (
	topSpenders = 8
	// Runtime with no known owner is told past one part in unseenPart. Less may be only runs in flight.
	unseenPart = 10
	// staleTicks is how many missed ticks are worth a warning.
	staleTicks = 10
)

// dashboard reads the store and never Azure, so opening it costs no requests and works in an outage.
func (s *Server) dashboard(r *http.Request) (reply, error) {
	switch {
	case s.options.Tokens.has(bearer(r)) || s.signedIn(r):
	case bearer(r) != "":
		return reply{}, errUnauthorized
	default:
		return page(http.StatusUnauthorized, "sign-in", signInView{})
	}
	overview, err := s.options.Queue.Overview(r.Context())
	if err != nil {
		return reply{}, err
	}
	query := r.URL.Query()
	view := newDashboardView(overview, listing{
		now: overview.Now, Find: strings.TrimSpace(query.Get("find")), All: query.Has("all"),
	})
	view.Service, view.SignedIn = s.options.Service, s.signedIn(r)
	return page(http.StatusOK, "dashboard", view)
}

// dashboardView is the dashboard's content, as plain text that the template escapes.
type dashboardView struct {
	Service  string
	SignedIn bool
	Verdict  report.Verdict
	Notices  []string
	Figures  []figure
	Chart    *chart
	Spenders []spender
	// Unseen is the runtime that no known indexer accounts for, if that is worth telling.
	Unseen string
	Lists  lists
	// Freshness says when the budget was read and the last tick ran.
	Freshness string
}

type figure struct{ Name, Value, Note string }

type spender struct {
	Indexer, Used, Share string
	// Bar is from 0 to 100, against the first spender.
	Bar float64
}

func newDashboardView(o queue.Overview, l listing) dashboardView {
	view := dashboardView{
		Verdict: report.Verdict{State: "unread", Text: "The budget has not been read yet."},
		Notices: notices(o, l.now),
		Lists:   l.of(o.Queue),
	}
	if o.Reading.At.IsZero() {
		return view
	}
	situation := situationOf(o)
	view.Verdict = situation.Verdict()
	view.Figures = figures(situation, view.Verdict.Forecast)
	view.Chart = newChart(situation, view.Verdict.Forecast, o.Budget.Day)
	view.Spenders, view.Unseen = spenders(o.Spenders, o.Reading.Used)
	view.Freshness = "Budget read at " + l.clock(o.Reading.At) + "."
	if !o.Queue.LastTickAt.IsZero() {
		view.Freshness += " Last tick at " + l.clock(o.Queue.LastTickAt) + "."
	}
	return view
}

func situationOf(o queue.Overview) report.Situation {
	s := report.Situation{Budget: o.Reading, Lockout: o.Lockout, Reserve: budget.DefaultReserve.Of(o.Reading.Quota)}
	if committed := o.Budget.CommittedSeconds; committed != nil {
		s.Committed = time.Duration(*committed) * time.Second
	}
	for _, x := range o.Spenders {
		s.Indexers = append(s.Indexers, report.IndexerSummary{Indexer: x.Indexer, Used: x.Used})
	}
	s.Indexers = append(s.Indexers, Failures(o.Queue.Failed)...)
	return s
}

// notices are what stops the function itself from working, whatever the budget.
func notices(o queue.Overview, now time.Time) []string {
	var list []string
	if o.Queue.Paused {
		list = append(list, "The queue is paused: it accepts triggers and starts nothing. Run indexgate queue resume.")
	}
	if o.Queue.Trouble != "" {
		list = append(list, "The last tick could not read the service: "+o.Queue.Trouble)
	}
	if last := o.Queue.LastTickAt; last.IsZero() {
		list = append(list, "No tick has run yet. Until one does, a trigger that has to wait will not start.")
	} else if now.Sub(last) > staleTicks*o.TickEvery {
		list = append(list, fmt.Sprintf("No tick has run for %s, so this page is out of date and nothing that waits will start.", budget.Human(now.Sub(last))))
	}
	return list
}

func figures(s report.Situation, forecast budget.Forecast) []figure {
	b := s.Budget
	used := figure{"Used", "unknown", "the service does not say"}
	if !b.UsedUnknown {
		used = figure{"Used", budget.Human(b.Used), budget.Human(forecast.PerHour) + " an hour"}
	}
	committed := figure{"Committed", budget.Human(s.Committed), "to runs in flight"}
	if !b.Limited {
		return []figure{used, committed}
	}
	refill := figure{"Refill", "overdue", "due at " + report.Clock(b.End)}
	if b.End.After(b.At) {
		refill = figure{"Refill in", budget.Human(b.End.Sub(b.At)), "at " + report.Clock(b.End)}
	}
	return []figure{used, committed, {"Left", budget.Human(b.Remaining), "of " + budget.Human(b.Quota)}, refill}
}

func spenders(ranked []queue.Spender, used time.Duration) (top []spender, unseen string) {
	var total time.Duration
	for _, x := range ranked {
		total += x.Used
	}
	if rest := used - total; rest > used/unseenPart {
		unseen = fmt.Sprintf("%s (%s)", budget.Human(rest), report.Percent(rest.Seconds()/used.Seconds()))
	}
	total = max(total, used)
	for _, x := range ranked[:min(len(ranked), topSpenders)] {
		top = append(top, spender{
			Indexer: x.Indexer, Used: budget.Human(x.Used),
			Share: report.Percent(x.Used.Seconds() / total.Seconds()), Bar: percent(x.Used, ranked[0].Used),
		})
	}
	return top, unseen
}
