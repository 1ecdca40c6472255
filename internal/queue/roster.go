package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"indexgate/internal/names"
)

const (
	// rosterFor is how long a list of the indexers serves to mend and suggest names.
	rosterFor = 5 * time.Minute
	// relistAfter is how long a list that could not be read is not asked for again to that end.
	relistAfter = time.Minute
)

// roster is the service's indexers as this process last listed them. It never proves that a name is
// unknown, since the indexer may be newer.
type roster struct {
	names []string
	until time.Time
}

// recentNames returns the roster's names, unless it is time to list them again.
func (q *Queue) recentNames() ([]string, bool) {
	if r := q.roster.Load(); r != nil {
		return r.names, q.Clock.Now().Before(r.until)
	}
	return nil, false
}

// list returns the indexers that the patterns name, by a list begun after the call. Callers that come
// together share one.
func (q *Queue) list(azure context.Context, patterns []string) ([]string, error) {
	fleet, err := q.listing.Do(azure, func() ([]string, error) {
		names, err := q.Gate.Search.IndexerNames(azure)
		if last, recent := q.recentNames(); err == nil {
			q.roster.Store(&roster{names, q.Clock.Now().Add(rosterFor)})
		} else if !recent && !errors.Is(err, context.Canceled) {
			q.roster.Store(&roster{last, q.Clock.Now().Add(relistAfter)})
		}
		return names, err
	})
	if err != nil {
		return nil, fmt.Errorf("list the indexers: %w", err)
	}
	return names.Match(patterns, fleet)
}
