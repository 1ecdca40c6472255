package queue

import (
	"context"
	"slices"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/text"
)

const (
	maxUnrouted  = 20
	keepUnrouted = 24 * time.Hour
	maxPathText  = 200
)

// Blob is a blob or directory that was created, deleted or renamed.
type Blob struct {
	Container, Path string
	Directory       bool
	// Unfinished means that the file may still be being written, so that its run should come a minute later.
	Unfinished bool
}

// routing is what the service's record holds of blob events.
type routing struct {
	Generation uint64    `json:"generation,omitempty"` // of the routes in force
	LoadedAt   time.Time `json:"loadedAt,omitzero"`
	// Misses counts the deliveries with an event that matched nothing. Hits counts only the first delivery
	// after each load, which sets Marked. A refresh catches up the two Seen figures.
	Misses     uint64     `json:"misses,omitempty"`
	MissesSeen uint64     `json:"missesSeen,omitempty"`
	Hits       uint64     `json:"hits,omitempty"`
	HitsSeen   uint64     `json:"hitsSeen,omitempty"`
	Marked     bool       `json:"marked,omitempty"`
	Unrouted   []unrouted `json:"unrouted,omitempty"` // oldest first
}

// unrouted counts the events of one folder that matched nothing. Path is the last one's.
type unrouted struct {
	Container string    `json:"container"`
	Path      string    `json:"path"`
	Events    int       `json:"events"`
	LastAt    time.Time `json:"lastAt"`
}

func (u unrouted) folder() string { return u.Path[:strings.LastIndexByte(u.Path, '/')+1] }

// SubmitBlobs stores a trigger for each indexer whose data source covers one of the blobs. A blob that
// nothing covers makes the next tick read the routes again, and trigger any indexer that is new.
func (q *Queue) SubmitBlobs(ctx context.Context, blobs []Blob) ([]api.Trigger, error) {
	if len(blobs) == 0 {
		return []api.Trigger{}, nil
	}
	azure, cancel := context.WithTimeout(ctx, shortPathLimit)
	defer cancel()
	svc, err := q.service.Get(ctx, "")
	if err != nil {
		return nil, err
	}
	list, loadErr := q.currentRoutes(ctx, azure, svc)
	var orders []order
	var missed []Blob
	if loadErr == nil {
		orders, missed = list.orders(blobs)
	}
	// A load that failed counts as a miss, so that a tick, which has more time, tries before the sender does.
	if miss := len(missed) > 0 || loadErr != nil; miss || !svc.Routing.Marked {
		now := q.now()
		if _, err := q.service.Update(ctx, "", func(s *service) error {
			s.Routing.note(miss, missed, now)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	if loadErr != nil {
		return nil, loadErr
	}
	return q.accept(ctx, azure, orders)
}

func (q *Queue) currentRoutes(ctx, azure context.Context, svc *service) (*routeList, error) {
	if list := q.routes.Cached(""); list != nil && list.Generation >= svc.Routing.Generation && svc.Routing.Marked {
		return list, nil
	}
	list, err := q.routes.Get(ctx, "")
	if err != nil || list.Stored() {
		return list, err
	}
	return q.loadRoutes(ctx, azure)
}

// orders returns one order for each indexer and lane that the blobs call for, and the blobs that call for none.
func (l *routeList) orders(blobs []Blob) (orders []order, missed []Blob) {
	type target struct {
		indexer string
		lane    laneID
	}
	ordered := map[target]bool{}
	for _, b := range blobs {
		indexers, lane := l.covering(b), normalLane
		if len(indexers) == 0 {
			missed = append(missed, b)
		}
		if b.Unfinished {
			lane = uploadLane
		}
		for _, name := range indexers {
			if !ordered[target{name, lane}] {
				ordered[target{name, lane}], orders = true, append(orders, order{indexer: name, lane: lane})
			}
		}
	}
	return orders, missed
}

// covering returns the indexers that read the blob, or anything in the directory. Azure matches a
// folder as a plain prefix, and hides which account a container is in.
func (l *routeList) covering(b Blob) (indexers []string) {
	container := strings.ToLower(b.Container)
	if b.Directory {
		b.Path = strings.TrimSuffix(b.Path, "/") + "/"
	}
	first, _ := slices.BinarySearchFunc(l.Routes, container, func(r route, c string) int { return strings.Compare(r.Container, c) })
	for _, r := range l.Routes[first:] {
		if r.Container != container {
			break
		}
		if strings.HasPrefix(b.Path, r.Folder) || b.Directory && strings.HasPrefix(r.Folder, b.Path) {
			indexers = append(indexers, r.Indexer)
		}
	}
	return indexers
}

func (r *routing) note(miss bool, missed []Blob, now time.Time) {
	if r.LoadedAt.IsZero() {
		r.LoadedAt = now
	}
	if miss {
		r.Misses++
	}
	if !r.Marked {
		r.Hits, r.Marked = r.Hits+1, true
	}
	list := slices.Clone(r.Unrouted)
	for _, b := range missed {
		u := unrouted{Container: text.Clip(b.Container, maxPathText), Path: text.Clip(b.Path, maxPathText), Events: 1, LastAt: now.Truncate(time.Second)}
		if i := slices.IndexFunc(list, func(old unrouted) bool { return old.Container == u.Container && old.folder() == u.folder() }); i >= 0 {
			u.Events += list[i].Events
			list = slices.Delete(list, i, i+1)
		}
		list = append(list[max(0, len(list)-maxUnrouted+1):], u)
	}
	r.Unrouted = list
}

func (r routing) public() []api.Unrouted {
	list := make([]api.Unrouted, 0, len(r.Unrouted))
	for _, u := range slices.Backward(r.Unrouted) {
		list = append(list, api.Unrouted{
			Container: u.Container, Folder: u.folder(), Events: u.Events, LastAt: u.LastAt,
			Why: "no enabled indexer has a data source that covers it; one that is added is triggered",
		})
	}
	return list
}
