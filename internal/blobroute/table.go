// Package blobroute finds the indexers whose data sources cover a blob, and keeps those routes current.
package blobroute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"indexgate/internal/gate"
	"indexgate/internal/store"
	"indexgate/internal/webhook"
)

// route says that an indexer reads the blobs of a container whose paths begin with a folder.
type route struct {
	Indexer   string `json:"indexer"`
	Container string `json:"container"`
	Folder    string `json:"folder,omitempty"`
	Disabled  bool   `json:"disabled,omitempty"`
}

// table is the stored routes, in the order of their containers.
type table struct {
	store.Header
	Generation uint64                `json:"generation"`
	Routes     store.Packed[[]route] `json:"routes"`
	// Pending is the routes that appeared after the first load, until their indexers have been triggered:
	// their first blobs came when nothing matched them.
	Pending store.Packed[[]route] `json:"pending,omitzero"`
}

// Clone implements store.Document.
func (t *table) Clone() *table { return new(*t) }

// covering returns the routes that read the blob, or anything in the directory. Azure matches a folder
// as a plain prefix less any leading slash, and hides which account a container is in.
func (t *table) covering(b webhook.Blob) (found []route) {
	routes, container := t.Routes.Value, strings.ToLower(b.Container)
	if b.Directory {
		b.Path = strings.TrimSuffix(b.Path, "/") + "/"
	}
	first, _ := slices.BinarySearchFunc(routes, container, func(r route, c string) int { return strings.Compare(r.Container, c) })
	for _, r := range routes[first:] {
		if r.Container != container {
			break
		}
		path, folder := strings.TrimLeft(b.Path, "/"), strings.TrimLeft(r.Folder, "/")
		if strings.HasPrefix(path, folder) || b.Directory && strings.HasPrefix(folder, path) {
			found = append(found, r)
		}
	}
	return found
}

// replace puts new routes in force. An enabled route that is new, or was disabled before, becomes pending.
func (t *table) replace(routes []route) {
	if t.Stored() {
		known := make(map[route]bool, len(t.Routes.Value))
		for _, r := range t.Routes.Value {
			known[r] = true
		}
		added := slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return r.Disabled || known[r] })
		t.Pending.Value = slices.Concat(t.Pending.Value, added)
	}
	t.Generation++
	t.Routes.Value = routes
}

// readRoutes reads the routes from the service's indexers and data sources.
func readRoutes(ctx context.Context, g gate.Gate) ([]route, error) {
	bySource, sourceOf := map[string]route{}, map[route]string{}
	err := g.TryEach(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			indexers, err := g.Search.Indexers(ctx)
			for _, x := range indexers {
				sourceOf[route{Indexer: x.Name, Disabled: x.Disabled}] = x.DataSource
			}
			return err
		}
		sources, err := g.Search.DataSources(ctx)
		for _, s := range sources {
			if s.HoldsBlobs() {
				bySource[s.Name] = route{Container: strings.ToLower(s.Container), Folder: s.Folder}
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the blob routes: %w", err)
	}
	var routes []route
	for x, source := range sourceOf {
		if r, ok := bySource[source]; ok {
			r.Indexer, r.Disabled = x.Indexer, x.Disabled
			routes = append(routes, r)
		}
	}
	slices.SortFunc(routes, func(a, b route) int {
		return cmp.Or(strings.Compare(a.Container, b.Container), strings.Compare(a.Indexer, b.Indexer))
	})
	return routes, nil
}
