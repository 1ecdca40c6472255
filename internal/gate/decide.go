package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/search"
)

// Request asks whether runs may start, all or none.
type Request struct {
	Patterns []string // from names.ParsePatterns; with none, the claim is Estimate alone
	Reset    bool
	Estimate time.Duration // of each run; zero to learn it
	// ExtraRuns is how many runs the caller is about to cause besides those named.
	ExtraRuns int
	// InWaves means that the caller starts full passes of unknown cost a few at a time, so only the first must fit.
	InWaves  bool
	Reserve  budget.Amount
	Cap      time.Duration
	Priority budget.Priority
	// Unseen is the cost, by indexer, of runs that the caller has asked for and that may not show yet.
	Unseen map[string]time.Duration
	// KnownState, if set, is used instead of reading the status of every indexer.
	Books *KnownState
}

// KnownState holds what a caller already knows, because it follows the runs itself.
type KnownState struct {
	Committed time.Duration
	Used      time.Duration // used if the service does not report its used runtime
	Peers     cost.Peers
	// Read takes the place of a request for the budget.
	Read func(context.Context) (budget.Budget, error)
	// Costs returns what was learned of an indexer before.
	Costs func(indexer string) cost.Model
}

// Assessment is a decision with the figures behind it. Its Budget has the daily cap applied.
type Assessment struct {
	budget.Decision
	// Reading is the service's own budget, for a budget.Watch.
	Reading budget.Budget
	// CommittedKnown is false where the decision did not need the runs in flight.
	CommittedKnown bool
	Runs           []PricedRun
	// Extra is the part of Estimated that is for runs which are not named.
	Extra time.Duration
}

// PricedRun is one of the runs asked for.
type PricedRun struct {
	Indexer  string
	Estimate time.Duration
	Guessed  bool // as in cost.Estimate
}

// Decide reads the budget and applies the rule. An error means that no decision was possible; an unknown
// indexer is a *names.NotFoundError.
func (g Gate) Decide(ctx context.Context, req Request) (Assessment, error) {
	var stats search.Stats
	var named survey
	var namedErr error // kept apart, so that a failure to read the budget is the error reported
	err := g.TryEach(ctx, 2, func(ctx context.Context, i int) (err error) {
		if i == 0 {
			stats, err = g.read(ctx, req.Books)
		} else {
			named, namedErr = g.surveyNamed(ctx, req)
		}
		return err
	})
	if err = cmp.Or(err, namedErr); err != nil {
		return Assessment{}, err
	}
	reading := stats.Budget
	if books := req.Books; books != nil {
		g.measureIndexes(ctx, req, named)
		return req.assess(reading, reading.WithUsed(books.Used), named, books.Peers, books.Committed), nil
	}

	// The rest of the fleet is read only if it could change the answer. So first try the worst case, in which every
	// indexer, and every full pass of unknown cost, runs until the time limit.
	capNeedsUsed, limit := req.Cap > 0 && reading.UsedUnknown, reading.RunLimit()
	worst := req.assess(reading, reading, named, cost.Peers{Usual: named.peers().Usual}, time.Duration(stats.Indexers)*limit)
	if reading.Exhausted || !worst.Budget.Limited || worst.Allowed && stats.Indexers >= 0 && !capNeedsUsed {
		worst.Committed, worst.CommittedKnown = 0, false
		return worst, nil
	}
	fleet, err := g.surveyFleet(ctx, named)
	if err != nil {
		return Assessment{}, fmt.Errorf("read the runs in flight: %w", err)
	}
	g.measureIndexes(ctx, req, named)
	measured, peers := reading, fleet.peers()
	if capNeedsUsed {
		measured = reading.WithUsed(fleet.used())
	}
	assessment := req.assess(reading, measured, named, peers, fleet.committed(reading, peers, req.Unseen))
	if !assessment.Allowed && fleet.firstErr != nil {
		return Assessment{}, fmt.Errorf("read the runs in flight: %w", fleet.firstErr)
	}
	return assessment, nil
}

func (g Gate) read(ctx context.Context, books *KnownState) (search.Stats, error) {
	if books == nil {
		return g.Search.Stats(ctx)
	}
	reading, err := books.Read(ctx)
	return search.Stats{Budget: reading}, err
}

func (g Gate) measureIndexes(ctx context.Context, req Request, named survey) {
	if req.Estimate == 0 {
		g.Each(len(named.indexers), func(i int) {
			x := &named.indexers[i]
			x.costs = g.MeasureIndex(ctx, x.name, x.costs, req.Reset)
		})
	}
}

// MeasureIndex adds the size of the index to an indexer's costs, if its next run is a full pass of
// unknown cost. If the size cannot be read, the pass is priced without it.
func (g Gate) MeasureIndex(ctx context.Context, name string, costs cost.Model, reset bool) cost.Model {
	if costs.PassUnknown(reset) {
		costs.Indexed, _ = g.Search.IndexedDocuments(ctx, name)
	}
	return costs
}

// Reconsider is Decide for a request that was refused before. If the remaining budget still cannot cover the earlier
// estimate, it answers after a single request.
func (g Gate) Reconsider(ctx context.Context, req Request, before Assessment) (Assessment, error) {
	stats, err := g.Search.Stats(ctx)
	if err != nil {
		return Assessment{}, err
	}
	measured := stats.Budget
	if measured.End.Equal(before.Budget.End) && !before.Budget.UsedUnknown {
		measured = measured.WithUsed(before.Budget.Used)
	}
	capped := measured.Capped(req.Cap)
	if d := budget.Decide(capped, budget.Claim{Estimated: before.Estimated, Reserve: req.reserve(capped)}); !d.Allowed {
		return Assessment{Decision: d, Reading: stats.Budget, Runs: before.Runs}, nil
	}
	return g.Decide(ctx, req)
}

func (req Request) reserve(capped budget.Budget) time.Duration {
	if req.Priority == budget.Urgent {
		return 0
	}
	return req.Reserve.Of(capped.Quota)
}

func (req Request) assess(reading, measured budget.Budget, named survey, peers cost.Peers, committed time.Duration) Assessment {
	capped := measured.Capped(req.Cap)
	price := func(costs cost.Model, reset bool) cost.Estimate {
		if req.Estimate > 0 {
			return cost.Estimate{Length: cost.Bound(req.Estimate, reading.RunLimit())}
		}
		return costs.Estimate(reset, peers, reading.RunLimit())
	}
	claim := budget.Claim{Committed: committed, Reserve: req.reserve(capped)}
	runs := make([]PricedRun, len(named.indexers))
	guessedBefore := false
	for i, x := range named.indexers {
		estimate := price(x.costs, req.Reset)
		runs[i] = PricedRun{x.name, estimate.Length, estimate.Guessed}
		if !req.InWaves || !estimate.Guessed || !guessedBefore {
			claim.Estimated += estimate.Length
		}
		guessedBefore = guessedBefore || estimate.Guessed
	}
	unnamed := req.ExtraRuns
	if len(runs)+unnamed == 0 && req.Estimate > 0 {
		unnamed = 1
	}
	extra := time.Duration(unnamed) * price(cost.Model{}, false).Length
	claim.Estimated += extra
	return Assessment{Decision: budget.Decide(capped, claim), Reading: reading, CommittedKnown: true, Runs: runs, Extra: extra}
}
