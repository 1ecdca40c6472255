package queue

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/store"
)

// routesFor is how long the routes are trusted while events arrive that they do match.
const routesFor = time.Hour

// route says that an indexer reads the blobs of a container whose paths begin with a folder.
type route struct {
	Indexer   string `json:"indexer"`
	Container string `json:"container"`
	Folder    string `json:"folder,omitempty"`
}

// routeList is the stored routes.
type routeList struct {
	store.Header
	Generation uint64       `json:"generation"`
	Routes     packedRoutes `json:"routes"`
	// Pending is the routes that appeared after the first load, until their indexers have been triggered:
	// their first blobs came when nothing matched them.
	Pending packedRoutes `json:"pending,omitempty"`
}

func (l *routeList) Clone() *routeList { return new(*l) }

// packedRoutes is stored compressed, because 3,000 long names would pass DynamoDB's limit on an item.
type packedRoutes []route

// MarshalJSON implements json.Marshaler.
func (p packedRoutes) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := json.NewEncoder(w).Encode([]route(p)); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *packedRoutes) UnmarshalJSON(data []byte) error {
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(r).Decode((*[]route)(p))
}

// loadRoutes reads the routes from the service's data sources and stores them.
func (q *Queue) loadRoutes(ctx, azure context.Context) (*routeList, error) {
	routes, err := q.readRoutes(azure)
	if err != nil {
		return nil, fmt.Errorf("read the blob routes: %w", err)
	}
	return q.routes.Update(ctx, "", func(l *routeList) error {
		if l.Stored() && slices.Equal(l.Routes, routes) {
			return store.ErrUnchanged
		}
		if l.Stored() {
			known := make(map[route]bool, len(l.Routes))
			for _, r := range l.Routes {
				known[r] = true
			}
			l.Pending = slices.Concat(l.Pending, slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return known[r] }))
		}
		l.Generation++
		l.Routes = routes
		return nil
	})
}

// readRoutes returns the routes of the enabled indexers, in the order of their containers.
func (q *Queue) readRoutes(azure context.Context) (packedRoutes, error) {
	indexers, err := q.Gate.Search.Indexers(azure)
	if err != nil {
		return nil, err
	}
	sources, err := q.Gate.Search.DataSources(azure)
	if err != nil {
		return nil, err
	}
	bySource := make(map[string]route, len(sources))
	for _, s := range sources {
		if s.HoldsBlobs() {
			bySource[s.Name] = route{Container: strings.ToLower(s.Container), Folder: s.Folder}
		}
	}
	var routes packedRoutes
	for _, x := range indexers {
		if r, ok := bySource[x.DataSource]; ok && !x.Disabled {
			r.Indexer = x.Name
			routes = append(routes, r)
		}
	}
	slices.SortFunc(routes, func(a, b route) int {
		return cmp.Or(strings.Compare(a.Container, b.Container), strings.Compare(a.Indexer, b.Indexer))
	})
	return routes, nil
}

// refreshRoutes loads the routes again after an event that matched nothing, and hourly while events
// arrive. A crash at any step leaves the refresh due.
func (t *tick) refreshRoutes(ctx context.Context) error {
	before, now := t.svc.Routing, t.now()
	if before.Misses == before.MissesSeen && (before.Hits == before.HitsSeen || now.Sub(before.LoadedAt).Abs() < routesFor) {
		return nil
	}
	// From here on an event marks itself again, since the lists below may be read too early for it.
	svc, err := t.change(ctx, func(s *service) { s.Routing.Marked = false })
	if err != nil {
		return err
	}
	before = svc.Routing
	azure, cancel := context.WithTimeout(t.azure, listLimit)
	defer cancel()
	list, err := t.loadRoutes(ctx, azure)
	if err != nil {
		return err
	}
	// The new routes are published before their indexers are triggered, so that every event that the
	// old ones missed is older than those triggers.
	if _, err := t.change(ctx, func(s *service) { s.Routing.Generation = list.Generation }); err != nil {
		return err
	}
	if err := t.triggerPending(ctx, list); err != nil {
		return err
	}
	_, err = t.change(ctx, func(s *service) {
		s.Routing.LoadedAt, s.Routing.MissesSeen, s.Routing.HitsSeen = now, before.Misses, before.Hits
		s.Routing.Unrouted = slices.DeleteFunc(slices.Clone(s.Routing.Unrouted), func(u unrouted) bool {
			return now.Sub(u.LastAt) > keepUnrouted || len(list.covering(Blob{Container: u.Container, Path: u.Path})) > 0
		})
	})
	return err
}

func (t *tick) triggerPending(ctx context.Context, list *routeList) error {
	if len(list.Pending) == 0 {
		return nil
	}
	orders := make([]order, len(list.Pending))
	once := Request{Key: fmt.Sprint("new route ", list.Generation)} // a crash before they are cleared repeats nothing
	for i, r := range list.Pending {
		orders[i] = order{indexer: r.Indexer, lane: normalLane, Request: once}
	}
	if _, err := t.accept(ctx, t.azure, orders); err != nil {
		return err
	}
	_, err := t.routes.Update(ctx, "", func(l *routeList) error {
		if l.Generation != list.Generation {
			return store.ErrUnchanged
		}
		l.Pending = nil
		return nil
	})
	return err
}
