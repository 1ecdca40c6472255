package dashboard

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/report"
	"indexgate/internal/rules"
	"indexgate/internal/run"
	"indexgate/internal/text"
)

// Indexer renders one indexer's page from what GET /indexers/{name} gives.
func Indexer(visit Visit, x api.Indexer, dispatcher health.Dispatcher) ([]byte, error) {
	view := indexerView{Visit: visit, Name: x.Indexer, Finding: describeIndexer(x), Blocker: dispatcher.Blocker(), Figures: indexerFigures(x, dispatcher)}
	if len(x.Rules) > 0 {
		var effective rules.Effective
		if err := json.Unmarshal(x.Rules, &effective); err != nil {
			return nil, fmt.Errorf("read the indexer's rules: %w", err)
		}
		view.Rules = effective.String()
	}
	if !x.CheckedAt.IsZero() {
		view.Age = "Its status was read from Azure at " + dispatcher.Ago(x.CheckedAt) + "."
	}
	if x.LastRun != nil {
		view.LastRun = new(runViewOf(*x.LastRun, dispatcher))
	}
	for _, r := range x.RecentRuns {
		view.RecentRuns = append(view.RecentRuns, runViewOf(r, dispatcher))
	}
	if x.State == api.Failed {
		view.Retry = visit.control(Retry, "Retry", x.Indexer)
	}
	if x.State != api.Idle {
		view.Cancel = visit.control(Cancel, "Cancel its triggers", x.Indexer)
	}
	return render("indexer", view)
}

type indexerView struct {
	Visit
	Name string
	// Blocker is what stops the whole function from working, if anything does.
	Finding, Blocker health.Finding
	Age, Rules       string
	Figures          []figure
	LastRun          *runView
	RecentRuns       []runView
	Retry, Cancel    *control
}

func describeIndexer(x api.Indexer) health.Finding {
	finding := health.Finding{Severity: health.Warning, Detail: x.Why}
	switch {
	case x.State == api.Failed:
		finding.Severity, finding.Headline = health.Critical, x.Indexer+" has failed."
	case x.State != api.Idle:
		finding.Headline = fmt.Sprintf("%s is %s, so its latest changes are not searchable yet.", x.Indexer, x.State)
	case x.LastRun != nil && x.LastRun.DocumentsFailed > 0:
		finding.Headline = fmt.Sprintf("%s is idle, and %s failed.", x.Indexer, text.Count(x.LastRun.DocumentsFailed, "document"))
	case x.LastRun != nil && x.LastRun.Cause == run.Failed:
		finding.Headline = x.Indexer + " is idle, and its last run failed."
	case x.UpToDate:
		finding.Severity, finding.Headline = health.Normal, x.Indexer+" is idle and up to date."
	default:
		finding.Headline = x.Indexer + " is idle, and no successful run of it is known."
	}
	return finding
}

func indexerFigures(x api.Indexer, clock health.Dispatcher) []figure {
	success := figure{"Last success", "none known", ""}
	if at := x.UpToDateAsOf; at != nil {
		success = figure{"Last success", budget.Human(clock.Now.Sub(*at)) + " ago", "It covers changes before " + clock.Clock(*at) + "."}
	}
	figures := []figure{success, {"Runtime today", budget.Human(time.Duration(x.UsedSeconds) * time.Second), ""}}
	if at := x.ExpectedDoneAt; at != nil && at.After(clock.Now) {
		figures = append(figures, figure{"Expected done in", clock.Until(*at), "at " + clock.Clock(*at)})
	}
	return figures
}

// runView is one run, with the documents that failed or drew warnings.
type runView struct {
	Began, Took, Outcome, Counts string
	// Advice is what to do about it, if anything.
	Advice           string
	Errors, Warnings []run.DocumentNote
}

func runViewOf(r api.Run, clock health.Dispatcher) runView {
	view := runView{
		Began: clock.Clock(r.StartedAt), Took: budget.Human(r.EndedAt.Sub(r.StartedAt)), Outcome: r.Cause.Describe(),
		Errors: r.Errors, Warnings: r.Warnings,
	}
	counts := []string{report.Number(r.DocumentsProcessed) + " processed"}
	if r.DocumentsFailed > 0 {
		failed := text.Count(r.DocumentsFailed, "document") + " failed"
		if r.FailedEarlier > 0 {
			failed += fmt.Sprintf(" (%d in an earlier run)", r.FailedEarlier)
		}
		counts = append(counts, failed)
		if r.Cause != run.Failed { // A run that failed is read again from where it began.
			view.Advice = "Running again will not fix these. Fix the cause, then write or reset the documents again."
		}
	}
	if r.DocumentWarnings > 0 {
		counts = append(counts, text.Count(r.DocumentWarnings, "warning"))
	}
	if r.EmptyPass {
		view.Advice = "The full pass found no documents. Check the data source's container, folder and query."
	}
	view.Counts = strings.Join(counts, ", ")
	return view
}
