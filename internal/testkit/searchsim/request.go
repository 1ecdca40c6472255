package searchsim

import (
	"maps"
	"net/http"
	"strings"
)

// Kind is what a request asks for.
type Kind string

// The kinds of request.
const (
	KindStats                Kind = "stats"
	KindIndexStats           Kind = "index stats"
	KindStatus               Kind = "status"
	KindRun                  Kind = "run"
	KindReset                Kind = "reset"
	KindGet                  Kind = "get"
	KindPut                  Kind = "put"
	KindDelete               Kind = "delete"
	KindListIndexers         Kind = "list " + Kind(Indexers)
	KindListDataSources      Kind = "list " + Kind(DataSources)
	KindListSkillsets        Kind = "list " + Kind(Skillsets)
	KindListKnowledgeSources Kind = "list " + Kind(KnowledgeSources)
	KindUnknown              Kind = "unknown"
)

// Request is a request that has reached the service.
type Request struct {
	Kind Kind
	// Name is that of the indexer or other object, if the path has one.
	Name string
	HTTP *http.Request

	collection Collection
	body       []byte
}

// Counts is the number of requests of each kind.
type Counts map[Kind]int

// Total is the number of requests of all kinds.
func (c Counts) Total() (total int) {
	for _, n := range c {
		total += n
	}
	return total
}

// Requests counts the requests so far, refused and faulted ones too.
func (s *Service) Requests() Counts {
	s.lock()
	defer s.mu.Unlock()
	return maps.Clone(s.requests)
}

type route struct{ method, action string }

var indexerRoutes = map[route]Kind{
	{http.MethodGet, "search.status"}: KindStatus, {http.MethodGet, "status"}: KindStatus,
	{http.MethodPost, "search.run"}: KindRun, {http.MethodPost, "run"}: KindRun,
	{http.MethodPost, "search.reset"}: KindReset, {http.MethodPost, "reset"}: KindReset,
	{http.MethodPut, ""}: KindPut,
}

func (s *Service) classify(r *http.Request) Request {
	first, name, action := splitPath(r.URL.Path)
	req := Request{Kind: KindUnknown, Name: name, HTTP: r, collection: Collection(first)}
	get := r.Method == http.MethodGet
	switch {
	case first == "servicestats" && name == "" && get:
		req.Kind = KindStats
	case first == "indexes" && action == "search.stats" && get:
		req.Kind = KindIndexStats
	case s.collections[req.collection] == nil:
	case name == "":
		if get {
			req.Kind = Kind("list " + first)
		}
	case action == "" && get:
		req.Kind = KindGet
	case action == "" && r.Method == http.MethodDelete:
		req.Kind = KindDelete
	case req.collection == Indexers:
		if kind, ok := indexerRoutes[route{r.Method, action}]; ok {
			req.Kind = kind
		}
	}
	return req
}

// splitPath reads /first('name')/action and /first/name/action.
func splitPath(path string) (first, name, action string) {
	path = strings.Trim(path, "/")
	if first, rest, ok := strings.Cut(path, "('"); ok {
		if name, action, ok := strings.CutLast(rest, "')"); ok {
			return first, strings.ReplaceAll(name, "''", "'"), strings.TrimPrefix(action, "/")
		}
	}
	first, rest, _ := strings.Cut(path, "/")
	name, action, _ = strings.Cut(rest, "/")
	return first, name, action
}
