// Package gate makes the requests to the search service that the Action and the function share. It reads what a
// decision needs, and carries out the next step of an attempt to run an indexer.
package gate

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"indexgate/internal/run"
	"indexgate/internal/search"
)

// DefaultParallel is how many requests are under way at once.
const DefaultParallel = 32

// Gate works on one search service. It is safe for concurrent use.
type Gate struct {
	Search *search.Client
	// Parallel bounds concurrent work; zero is DefaultParallel. With 1, everything happens in order
	// on the caller's goroutine.
	Parallel int
	// Listing, if set, caches the list of indexers, so that each wrong name does not cost another request for it.
	Listing *Listing
}

// TryEach calls work for 0 to n-1, several at once. The first error cancels the other calls, and is returned
// once they have ended.
func (g Gate) TryEach(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	if n == 1 || g.Parallel == 1 {
		for i := range n {
			if err := work(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(g.Parallel, DefaultParallel))
	for i := range n {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// Each is TryEach for work that cannot fail.
func (g Gate) Each(n int, work func(i int)) {
	_ = g.TryEach(context.Background(), n, func(_ context.Context, i int) error {
		work(i)
		return nil
	})
}

// Scan reads the status of each indexer, and hands it or its error to visit, one call at a time and
// in any order. Statuses are large, so visit should keep only what it needs. An error from visit
// stops the scan and is returned.
func (g Gate) Scan(ctx context.Context, names []string, visit func(i int, s run.Status, err error) error) error {
	var mu sync.Mutex
	var first error
	return g.TryEach(ctx, len(names), func(ctx context.Context, i int) error {
		status, err := run.Status{}, ctx.Err()
		if err == nil {
			status, err = g.Search.Status(ctx, names[i])
		}
		mu.Lock()
		defer mu.Unlock()
		if first == nil {
			first = visit(i, status, err)
		}
		return first
	})
}
