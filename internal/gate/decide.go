package gate

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/names"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// Request asks whether runs may start, all or none.
type Request struct {
	Patterns []string // from names.ParsePatterns; with none, only Estimate is set against the budget
	Reset    bool
	Estimate time.Duration // of each run; zero to learn it
	Reserve  budget.Amount
	Cap      time.Duration
	Priority budget.Priority
	// Unseen is the cost, by indexer, of runs that the caller has asked for and that may not show yet.
	Unseen map[string]time.Duration
	// Books, if set, spares the reading of the fleet.
	Books *Books
}

// Books is what a caller knows because it follows the runs itself.
type Books struct {
	Committed   time.Duration
	Used        time.Duration // stands in where the service withholds its figure
	FleetMedian time.Duration
	// Read takes the place of a request for the budget.
	Read func(context.Context) (budget.Budget, error)
	// Costs returns what was learned of an indexer before.
	Costs func(indexer string) run.Costs
}

// Verdict is a decision and what it rests on. Its Budget is the capped one.
type Verdict struct {
	budget.Decision
	// Reading is the service's own budget, for a budget.Watch.
	Reading budget.Budget
	// CommittedKnown is false where the decision did not need the runs in flight.
	CommittedKnown bool
	Runs           []PricedRun
}

// PricedRun is one of the runs asked for.
type PricedRun struct {
	Indexer  string
	Estimate time.Duration
}

// Decide reads the budget and applies the rule. An error means that it could not tell; an unknown
// indexer is a *names.NotFoundError.
func (g Gate) Decide(ctx context.Context, req Request) (Verdict, error) {
	var stats search.Stats
	var statsErr, namedErr error
	var named survey
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	g.Each(2, func(i int) {
		if i == 1 {
			named, namedErr = g.surveyNamed(ctx, req)
		} else if stats, statsErr = g.read(ctx, req.Books); statsErr != nil {
			stop()
		}
	})
	if statsErr != nil {
		return Verdict{}, statsErr
	}
	if namedErr != nil {
		return Verdict{}, namedErr
	}
	reading := stats.Budget
	if books := req.Books; books != nil {
		return req.judge(reading, reading.WithUsed(books.Used), named, books.FleetMedian, books.Committed), nil
	}

	// The fleet is read only if the runs in flight could change the answer.
	capNeedsUsed := req.Cap > 0 && reading.UsedUnknown
	worst := req.judge(reading, reading, named, named.median(), time.Duration(stats.Indexers)*run.TimeLimit)
	if reading.Exhausted || !worst.Budget.Limited || worst.Allowed && stats.Indexers >= 0 && !capNeedsUsed {
		worst.Committed, worst.CommittedKnown = 0, false
		return worst, nil
	}
	fleet, err := g.surveyFleet(ctx, named)
	if err != nil {
		return Verdict{}, fmt.Errorf("read the runs in flight: %w", err)
	}
	measured := reading
	if capNeedsUsed {
		measured = reading.WithUsed(fleet.used())
	}
	median := fleet.median()
	verdict := req.judge(reading, measured, named, median, fleet.committed(reading, median)+fleet.unseen(reading, req.Unseen))
	if !verdict.Allowed && fleet.unread != nil {
		return Verdict{}, fmt.Errorf("read the runs in flight: %w", fleet.unread)
	}
	return verdict, nil
}

func (g Gate) read(ctx context.Context, books *Books) (search.Stats, error) {
	if books == nil {
		return g.Search.Stats(ctx)
	}
	reading, err := books.Read(ctx)
	return search.Stats{Budget: reading}, err
}

// Reconsider is Decide for a request that was refused before. While the budget alone still refuses
// the runs at the price that they had then, it makes one request.
func (g Gate) Reconsider(ctx context.Context, req Request, before Verdict) (Verdict, error) {
	stats, err := g.Search.Stats(ctx)
	if err != nil {
		return Verdict{}, err
	}
	measured := stats.Budget
	if measured.End.Equal(before.Budget.End) && !before.Budget.UsedUnknown {
		measured = measured.WithUsed(before.Budget.Used)
	}
	capped := measured.Capped(req.Cap)
	if d := budget.Decide(capped, budget.Claim{Estimated: before.Estimated, Reserve: req.reserve(capped)}); !d.Allowed {
		return Verdict{Decision: d, Reading: stats.Budget, Runs: before.Runs}, nil
	}
	return g.Decide(ctx, req)
}

func (req Request) reserve(capped budget.Budget) time.Duration {
	if req.Priority == budget.Urgent {
		return 0
	}
	return req.Reserve.Of(capped.Quota)
}

func (req Request) judge(reading, measured budget.Budget, named survey, median, committed time.Duration) Verdict {
	capped := measured.Capped(req.Cap)
	claim := budget.Claim{Committed: committed, Reserve: req.reserve(capped)}
	runs := make([]PricedRun, len(named.indexers))
	for i, x := range named.indexers {
		runs[i] = PricedRun{x.name, run.Bound(cmp.Or(req.Estimate, x.costs.Estimate(req.Reset, median)))}
		claim.Estimated += runs[i].Estimate
	}
	if len(runs) == 0 && req.Estimate > 0 {
		claim.Estimated = run.Bound(req.Estimate)
	}
	return Verdict{Decision: budget.Decide(capped, claim), Reading: reading, CommittedKnown: true, Runs: runs}
}

// surveyNamed reads the indexers asked for. Plain names are tried as they are, so that the list is
// read only for a glob or a slip.
func (g Gate) surveyNamed(ctx context.Context, req Request) (survey, error) {
	if !slices.ContainsFunc(req.Patterns, names.IsGlob) {
		named, err := g.survey(ctx, req.Patterns, req.Books, false)
		if search.StatusOf(err) != http.StatusNotFound {
			return named, err
		}
	}
	fleet, err := g.Search.IndexerNames(ctx)
	if err != nil {
		return survey{}, fmt.Errorf("list the indexers: %w", err)
	}
	matched, err := names.Match(req.Patterns, fleet)
	if err != nil {
		return survey{}, err
	}
	named, err := g.survey(ctx, matched, req.Books, false)
	named.fleet = fleet
	return named, err
}
