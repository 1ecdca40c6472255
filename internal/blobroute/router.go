package blobroute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/gate"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/text"
	"indexgate/internal/webhook"
)

const (
	// The routes are trusted for so long, or so many ticks, while events arrive or a disabled indexer has missed one.
	routesLast      = time.Hour
	routesLastTicks = 60
	// In the hour after a disabled indexer missed an event, it is looked for more often than that.
	recentlyMissedTicks = 5

	maxListed    = 20 // unrouted folders, and disabled indexers
	keepUnrouted = 24 * time.Hour
	maxPathText  = 200
)

// Router turns blobs into indexers. It is safe for concurrent use. In its methods, azure ends the requests
// to the search service, and ctx those to the store.
type Router struct {
	db     *state.DB
	gate   gate.Gate
	tables *store.Collection[table, *table]
}

// New returns a router. It does no I/O.
func New(db *state.DB, g gate.Gate) *Router {
	return &Router{db, g, store.NewCollection[table](db.Backend, "routes")}
}

// Target is an indexer that some blobs call for. Unfinished is as in webhook.Blob.
type Target struct {
	Indexer    string
	Unfinished bool
}

// Route returns each enabled indexer that covers one of the blobs. A blob that none covers makes the next
// tick read the routes again, and trigger any indexer that is new.
func (r *Router) Route(ctx, azure context.Context, svc *state.Service, blobs []webhook.Blob) ([]Target, error) {
	routes, loadErr := r.current(ctx, azure, svc)
	var targets []Target
	var missed []webhook.Blob
	var disabled []string
	seen := map[Target]bool{}
	for _, b := range blobs {
		if loadErr != nil {
			break
		}
		routed := false
		for _, route := range routes.covering(b) {
			target := Target{route.Indexer, b.Unfinished}
			if routed = routed || !route.Disabled; route.Disabled {
				disabled = append(disabled, route.Indexer)
			} else if !seen[target] {
				seen[target], targets = true, append(targets, target)
			}
		}
		if !routed {
			missed = append(missed, b)
		}
	}
	// A load that failed counts as a miss, so that a tick, which has more time, tries before the sender does.
	if miss := len(missed) > 0 || loadErr != nil; miss || len(disabled) > 0 || !svc.Routing.Marked {
		now := r.gate.Search.Now()
		if _, err := r.db.UpdateService(ctx, func(s *state.Service) error {
			noteDelivery(&s.Routing, miss, disabled, now)
			s.Routing.LoadedTick = cmp.Or(s.Routing.LoadedTick, s.Ticks)
			s.Routing.Unrouted = withUnrouted(s.Routing.Unrouted, missed, now)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return targets, loadErr
}

func (r *Router) current(ctx, azure context.Context, svc *state.Service) (*table, error) {
	if cached := r.tables.Cached(""); cached != nil && cached.Generation >= svc.Routing.Generation && svc.Routing.Marked {
		return cached, nil
	}
	routes, err := r.tables.Get(ctx, "")
	if _, damaged := store.Damaged(err); damaged || err == nil && !routes.Stored() {
		return r.load(ctx, azure)
	}
	return routes, err
}

// load reads the routes from the service and stores them, in place of any that are damaged.
func (r *Router) load(ctx, azure context.Context) (*table, error) {
	routes, err := readRoutes(azure, r.gate)
	if err != nil {
		return nil, err
	}
	replace := func(t *table) error {
		if t.Stored() && slices.Equal(t.Routes.Value, routes) {
			return store.ErrUnchanged
		}
		t.replace(routes)
		return nil
	}
	stored, err := r.tables.Update(ctx, "", replace)
	if r.tables.Discard(ctx, err) {
		return r.tables.Update(ctx, "", replace)
	}
	return stored, err
}

func noteDelivery(r *state.Routing, miss bool, disabled []string, now time.Time) {
	r.LoadedAt = cmp.Or(r.LoadedAt, now)
	if miss {
		r.Misses++
	}
	if !r.Marked {
		r.Hits, r.Marked = r.Hits+1, true
	}
	if len(disabled) > 0 {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Disabled, disabled))))
		r.Disabled, r.DisabledAt = all[:min(len(all), maxListed)], now
	}
}

func withUnrouted(list []state.Unrouted, missed []webhook.Blob, now time.Time) []state.Unrouted {
	list = slices.Clone(list)
	for _, b := range missed {
		u := state.Unrouted{Container: text.Clip(b.Container, maxPathText), Path: text.Clip(b.Path, maxPathText), Events: 1, LastAt: now.Truncate(time.Second)}
		if i := slices.IndexFunc(list, func(old state.Unrouted) bool { return old.Container == u.Container && old.Folder() == u.Folder() }); i >= 0 {
			u.Events += list[i].Events
			list = slices.Delete(list, i, i+1)
		}
		list = append(list[max(0, len(list)-maxListed+1):], u)
	}
	return list
}

// refreshDue reports whether an event has matched nothing, or the routes are old while something depends on them.
func refreshDue(svc *state.Service, now time.Time) bool {
	r, ticks := &svc.Routing, svc.Ticks-svc.Routing.LoadedTick
	old := now.Sub(r.LoadedAt).Abs() >= routesLast || r.LoadedTick > 0 && ticks >= routesLastTicks
	if len(r.Disabled) > 0 && (old || ticks >= recentlyMissedTicks && now.Sub(r.DisabledAt) < routesLast) {
		return true
	}
	return r.Misses != r.MissesSeen || r.Hits != r.HitsSeen && old
}

// Refresh reads the routes again if that is due, and calls trigger for the indexers whose routes are new.
// The key is the same if that call has to be repeated. A crash at any step leaves the refresh due.
func (r *Router) Refresh(ctx, azure context.Context, svc *state.Service, trigger func(indexers []string, key string) error) error {
	now := r.gate.Search.Now()
	if !refreshDue(svc, now) {
		return nil
	}
	change := func(change func(*state.Routing)) (*state.Service, error) {
		return r.db.UpdateService(ctx, func(s *state.Service) error {
			change(&s.Routing)
			return nil
		})
	}
	// From here on an event marks itself again, since the lists below may be read too early for it.
	before, err := change(func(r *state.Routing) { r.Marked = false })
	if err != nil {
		return err
	}
	routes, err := r.load(ctx, azure)
	if err != nil {
		return err
	}
	// The new routes are published before their indexers are triggered, so that every event that the
	// old ones missed is older than those triggers.
	if _, err := change(func(r *state.Routing) { r.Generation = routes.Generation }); err != nil {
		return err
	}
	if err := r.triggerPending(ctx, routes, trigger); err != nil {
		return err
	}
	_, err = change(func(r *state.Routing) {
		r.LoadedAt, r.LoadedTick, r.MissesSeen, r.HitsSeen = now, before.Ticks, before.Routing.Misses, before.Routing.Hits
		r.Unrouted = slices.DeleteFunc(slices.Clone(r.Unrouted), func(u state.Unrouted) bool {
			covering := routes.covering(webhook.Blob{Container: u.Container, Path: u.Path})
			return now.Sub(u.LastAt) > keepUnrouted || slices.ContainsFunc(covering, func(r route) bool { return !r.Disabled })
		})
		r.Disabled = slices.DeleteFunc(slices.Clone(r.Disabled), func(name string) bool {
			return !slices.ContainsFunc(routes.Routes.Value, func(r route) bool { return r.Indexer == name && r.Disabled })
		})
	})
	return err
}

func (r *Router) triggerPending(ctx context.Context, routes *table, trigger func(indexers []string, key string) error) error {
	var indexers []string
	for _, route := range routes.Pending.Value {
		indexers = append(indexers, route.Indexer)
	}
	if len(indexers) == 0 {
		return nil
	}
	if err := trigger(indexers, fmt.Sprint("new route ", routes.Generation)); err != nil {
		return err
	}
	_, err := r.tables.Update(ctx, "", func(t *table) error {
		if t.Generation != routes.Generation {
			return store.ErrUnchanged
		}
		t.Pending.Value = nil
		return nil
	})
	return err
}
