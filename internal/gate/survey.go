package gate

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// survey holds the few facts that a decision needs from each of many statuses.
type survey struct {
	indexers []indexerFacts
	fleet    []string // every name, if the list has been read
	firstErr error    // the error of the first status that could not be read
}

type indexerFacts struct {
	name       string
	costs      cost.Model
	used       time.Duration
	inFlight   bool
	elapsed    time.Duration
	unreadable bool
}

// addStatus fills in the facts from a status. Runtime is counted from start, the beginning of the window.
func (x *indexerFacts) addStatus(status run.Status, start time.Time) {
	x.costs, x.used = x.costs.Learn(status.Entries), status.Used(start)
	if e, ok := status.InFlight(); ok {
		x.inFlight = true
		if !e.Start.IsZero() {
			x.elapsed = status.At.Sub(e.Start)
		}
	}
}

// surveyNamed reads the indexers asked for. Reading a status also proves that its indexer exists, so
// the list is read only for a glob or a wrong name.
func (g Gate) surveyNamed(ctx context.Context, req Request) (survey, error) {
	var mu sync.Mutex
	seen := map[string]indexerFacts{}
	read := func(ctx context.Context, name string) error {
		status, err := g.Search.Status(ctx, name)
		if err != nil {
			return err
		}
		x := indexerFacts{name: name}
		if req.Books != nil {
			x.costs = req.Books.Costs(name)
		}
		x.addStatus(status, status.At.Truncate(budget.Window))
		mu.Lock()
		defer mu.Unlock()
		seen[name] = x
		return nil
	}
	resolved, err := g.Resolve(ctx, Lookup{Patterns: req.Patterns, MaxSingleLookups: len(req.Patterns), Exists: func(ctx context.Context, name string) (bool, error) {
		err := read(ctx, name)
		if search.NotFound(err) {
			return false, nil
		}
		return err == nil, err
	}})
	if err != nil {
		return survey{}, err
	}
	rest := slices.DeleteFunc(slices.Clone(resolved.Names), func(name string) bool { return seen[name].name != "" })
	err = g.TryEach(ctx, len(rest), func(ctx context.Context, i int) error { return read(ctx, rest[i]) })
	named := survey{fleet: resolved.Fleet}
	for _, name := range resolved.Names {
		named.indexers = append(named.indexers, seen[name])
	}
	return named, err
}

// maxUnreadable is how many statuses may fail before the service counts as unreadable.
const maxUnreadable = 8

// surveyFleet adds every other indexer of the service. It skips deleted indexers, and marks up to maxUnreadable whose
// status cannot be read.
func (g Gate) surveyFleet(ctx context.Context, named survey) (survey, error) {
	fleet := named.fleet
	if fleet == nil {
		var err error
		if fleet, err = g.List(ctx); err != nil {
			return survey{}, err
		}
	}
	have := make(map[string]bool, len(named.indexers))
	for _, x := range named.indexers {
		have[x.name] = true
	}
	rest := slices.DeleteFunc(slices.Clone(fleet), func(name string) bool { return have[name] })
	s, failures := survey{indexers: make([]indexerFacts, len(rest))}, 0
	err := g.Scan(ctx, rest, func(i int, status run.Status, err error) error {
		x := &s.indexers[i]
		switch x.name = rest[i]; {
		case err == nil:
			x.addStatus(status, status.At.Truncate(budget.Window))
		case search.NotFound(err):
		case failures == maxUnreadable || Denied(err) || ctx.Err() != nil:
			return err
		default:
			failures, x.unreadable, s.firstErr = failures+1, true, cmp.Or(s.firstErr, err)
		}
		return nil
	})
	s.indexers = append(s.indexers, named.indexers...)
	return s, err
}

func (s survey) peers() cost.Peers {
	return cost.PeersOf(func(yield func(*cost.Model) bool) {
		for i := range s.indexers {
			if !yield(&s.indexers[i].costs) {
				return
			}
		}
	})
}

func (s survey) used() (total time.Duration) {
	for _, x := range s.indexers {
		total += x.used
	}
	return total
}

// committed is the runtime that the runs in flight will still use, including requested runs that no status shows yet.
// An indexer that could not be read is assumed to run until the time limit.
func (s survey) committed(b budget.Budget, peers cost.Peers, unseen map[string]time.Duration) (total time.Duration) {
	limit := b.RunLimit()
	for _, x := range s.indexers {
		switch {
		case x.unreadable:
			total += b.Within(limit)
		case x.inFlight:
			total += b.Within(cost.Outstanding(x.costs.Estimate(false, peers, limit).Length, x.elapsed, limit))
		default:
			total += b.Within(unseen[x.name])
		}
	}
	return total
}
