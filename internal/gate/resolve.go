package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"indexgate/internal/clock"
	"indexgate/internal/names"
)

const (
	// listingTTL is how long a cached list of indexers is used to correct and suggest names.
	listingTTL = 5 * time.Minute
	// failedListingTTL is how long to wait, after listing has failed, before listing again for that purpose.
	failedListingTTL = time.Minute
)

// ErrNoList marks the failure to list the service's indexers.
var ErrNoList = errors.New("list the indexers")

// Listing caches the names of the service's indexers in a long-lived process. A name that it lacks may still exist,
// since the indexer may be newer than the list.
type Listing struct {
	clock   clock.Clock
	reading *SharedReading[[]string]

	mu      sync.Mutex
	names   []string
	expires time.Time
}

// NewListing returns an empty Listing.
func NewListing(clock clock.Clock) *Listing {
	return &Listing{clock: clock, reading: NewSharedReading[[]string]()}
}

// recent returns the names, or false if it is time to list them again. A nil Listing has none.
func (l *Listing) recent() ([]string, bool) {
	if l == nil {
		return nil, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.names, l.clock.Now().Before(l.expires)
}

func (l *Listing) keep(names []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.clock.Now(); err == nil {
		l.names, l.expires = names, now.Add(listingTTL)
	} else if !now.Before(l.expires) && !errors.Is(err, context.Canceled) {
		l.expires = now.Add(failedListingTTL)
	}
}

// List returns every indexer's name, from a request that began after the call. The caller must not change it.
func (g Gate) List(ctx context.Context) (fleet []string, err error) {
	if g.Listing == nil {
		fleet, err = g.Search.IndexerNames(ctx)
	} else {
		fleet, err = g.Listing.reading.Do(ctx, func() ([]string, error) {
			fleet, err := g.Search.IndexerNames(ctx)
			g.Listing.keep(fleet, err)
			return fleet, err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoList, err)
	}
	return fleet, nil
}

// Lookup asks which indexers some names and globs stand for.
type Lookup struct {
	Patterns []string
	// Known, if set, holds the names that need no checking.
	Known map[string]bool
	// Exists asks the service whether one indexer exists. It is called concurrently, and its error ends the lookup.
	Exists func(ctx context.Context, name string) (bool, error)
	// MaxSingleLookups is the most names to check one by one. With more, it is cheaper to read the list.
	MaxSingleLookups int
}

// Resolved is the answer to a Lookup.
type Resolved struct {
	Names []string // as the service spells them
	Fleet []string // every name, if the lookup has just listed them
}

// Resolve turns names and globs into indexers. A glob needs the list of all indexers. A plain name is checked by
// itself, and the list is used only if it is not found, to correct its case or suggest similar names. A pattern that
// matches nothing is a *names.NotFoundError.
func (g Gate) Resolve(ctx context.Context, l Lookup) (Resolved, error) {
	fleet, recent := g.Listing.recent()
	unchecked := slices.DeleteFunc(slices.Clone(l.Patterns), func(name string) bool { return l.Known[name] })
	if recent && len(unchecked) > l.MaxSingleLookups {
		unchecked = slices.DeleteFunc(unchecked, func(name string) bool { return slices.Contains(fleet, name) })
	}
	if len(unchecked) > l.MaxSingleLookups || slices.ContainsFunc(l.Patterns, names.IsGlob) {
		fleet, err := g.List(ctx)
		if err != nil {
			return Resolved{}, err
		}
		matched, err := names.Match(l.Patterns, fleet)
		return Resolved{matched, fleet}, err
	}
	missing, err := g.missing(ctx, l, unchecked)
	if err != nil || len(missing) == 0 {
		return Resolved{Names: l.Patterns}, err
	}

	var resolved Resolved
	var lowered []string // a name can be both wrongly cased and newer than the list
	if !recent {
		if fleet, err = g.List(ctx); err != nil && g.Listing == nil {
			return Resolved{}, err
		}
		resolved.Fleet = fleet
	}
	for _, name := range missing {
		listed := slices.ContainsFunc(fleet, func(other string) bool { return strings.EqualFold(other, name) })
		if lower := strings.ToLower(name); resolved.Fleet == nil && lower != name && !listed {
			lowered = append(lowered, lower)
		}
	}
	alsoMissing, err := g.missing(ctx, l, lowered)
	if err != nil {
		return Resolved{}, err
	}
	existing := slices.Concat(fleet, l.Patterns, lowered)
	existing = slices.DeleteFunc(existing, func(name string) bool { return slices.Contains(missing, name) || slices.Contains(alsoMissing, name) })
	slices.Sort(existing)
	resolved.Names, err = names.Match(l.Patterns, slices.Compact(existing))
	return resolved, err
}

func (g Gate) missing(ctx context.Context, l Lookup, candidates []string) (missing []string, err error) {
	exists := make([]bool, len(candidates))
	err = g.TryEach(ctx, len(candidates), func(ctx context.Context, i int) (err error) {
		exists[i], err = l.Exists(ctx, candidates[i])
		return err
	})
	for i, name := range candidates {
		if !exists[i] {
			missing = append(missing, name)
		}
	}
	return missing, err
}
