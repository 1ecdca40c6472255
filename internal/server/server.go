// Package server is the function's HTTP side: its routes, its tokens and signing in to the dashboard.
// docs/openapi.yaml describes it, and the tests check that the two agree.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"indexgate/internal/queue"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

// requestLimit is less than the 30 seconds that Event Grid and api.Client wait for a reply.
const requestLimit = 25 * time.Second

// Options describes a Server. Only ReadTokens and WebhookTokens may be left out.
type Options struct {
	Queue *queue.Queue
	// Backend keeps the dashboard's sign-outs, and gives the time.
	store.Backend
	// Tokens open everything. ReadTokens open only the GET routes, and WebhookTokens only the webhooks.
	Tokens, ReadTokens, WebhookTokens Tokens
	// Endpoint is the search service, which the dashboard names.
	Endpoint *url.URL
	Log      *slog.Logger
}

// Server is the function's http.Handler.
type Server struct {
	options   Options
	mux       *http.ServeMux
	signOuts  *store.Collection[signOuts, *signOuts]
	readiness readiness
}

// route is one operation. Its path may end in one {parameter}.
type route struct {
	method, path string
	// needs is the least access that a bearer token must give. With none, the handler decides.
	needs  access
	handle func(*Server, *http.Request) (reply, error)
}

var routes = []route{
	{http.MethodPost, "/triggers", full, (*Server).submit},
	{http.MethodPost, "/triggers/find", full, (*Server).find},
	{http.MethodPost, "/triggers/withdraw", full, (*Server).withdraw},
	{http.MethodGet, "/triggers/{id}", readOnly, (*Server).trigger},
	{http.MethodDelete, "/triggers/{id}", full, (*Server).cancel},
	{http.MethodPost, "/check", full, (*Server).check},
	{http.MethodGet, "/budget", readOnly, (*Server).budget},
	{http.MethodGet, "/queue", readOnly, (*Server).queue},
	{http.MethodPost, "/queue/pause", full, (*Server).pause},
	{http.MethodPost, "/queue/resume", full, (*Server).resume},
	{http.MethodPost, "/queue/retry", full, (*Server).retry},
	{http.MethodPost, "/queue/cancel", full, (*Server).cancelAll},
	{http.MethodGet, "/indexers/{name}", readOnly, (*Server).indexer},
	{http.MethodGet, "/rules", readOnly, (*Server).rules},
	{http.MethodPut, "/rules", full, (*Server).applyRules},
	{http.MethodPost, "/webhooks/indexers/{name}", none, (*Server).indexerWebhook},
	{http.MethodOptions, "/webhooks/indexers/{name}", none, (*Server).cloudEventsHandshake},
	{http.MethodPost, "/webhooks/blobs", none, (*Server).blobWebhook},
	{http.MethodOptions, "/webhooks/blobs", none, (*Server).cloudEventsHandshake},
	{http.MethodGet, "/", none, (*Server).dashboard},
	{http.MethodPost, "/", none, fromOwnPage((*Server).signIn)},
	{http.MethodPost, "/sign-out", none, fromOwnPage((*Server).signOut)},
	{http.MethodPost, "/controls", none, fromOwnPage((*Server).control)},
	{http.MethodGet, "/metrics", readOnly, (*Server).metrics},
	{http.MethodGet, "/healthz", none, (*Server).alive},
	{http.MethodGet, "/readyz", none, (*Server).ready},
}

var errNoRoute = refuse(http.StatusNotFound, "", "there is no such route; triggers go to POST /triggers, /webhooks/indexers/NAME or /webhooks/blobs")

// New returns a server. It does no I/O.
func New(options Options) *Server {
	s := &Server{options: options, mux: http.NewServeMux(), signOuts: store.NewCollection[signOuts](options.Backend, "sign-outs")}
	byPattern := map[string][]route{}
	for _, rt := range routes {
		pattern := rt.path
		if pattern == "/" {
			pattern = "/{$}"
		}
		byPattern[pattern] = append(byPattern[pattern], rt)
	}
	// The patterns have no methods, since the mux would refuse a wrong one in plain text.
	for pattern, methods := range byPattern {
		s.mux.Handle(pattern, s.handler(methods[0].path, func(r *http.Request) (reply, error) { return s.callMethod(methods, r) }))
	}
	s.mux.Handle("/", s.handler("", func(*http.Request) (reply, error) { return reply{}, errNoRoute }))
	return s
}

// ServeHTTP implements http.Handler. It gives the mux a clean path in lower case. The mux would
// otherwise redirect //triggers, which is what a Function URL with a path appended looks like, and
// senders do not repeat a POST after a redirect.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestLimit)
	defer cancel()
	r = r.Clone(ctx)
	clean := path.Clean("/" + r.URL.Path)
	r.URL.Path, r.URL.RawPath = strings.ToLower(clean), ""
	r.SetPathValue(lastSegment, strings.TrimSpace(path.Base(clean)))
	s.mux.ServeHTTP(w, r)
}

const lastSegment = "lastSegment"

// parameter returns the route's {parameter}, in the case in which it was sent.
func parameter(r *http.Request) string { return r.PathValue(lastSegment) }

// callMethod serves a request with one of the routes of its path.
func (s *Server) callMethod(methods []route, r *http.Request) (reply, error) {
	var allowed []string
	for _, rt := range methods {
		if rt.method == r.Method || rt.method == http.MethodGet && r.Method == http.MethodHead {
			if err := s.accessOf(bearer(r)).require(rt.needs); err != nil {
				return reply{}, err
			}
			return rt.handle(s, r)
		}
		allowed = append(allowed, rt.method)
	}
	answer := problemReply(refuse(http.StatusMethodNotAllowed, "", "%s takes %s", methods[0].path, strings.Join(allowed, " or ")))
	answer.header.Set("Allow", strings.Join(allowed, ", "))
	return answer, nil
}

// handler writes and logs the result of handle. An error that comes with no reply is sent as a problem.
func (s *Server) handler(routePath string, handle func(*http.Request) (reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		began := s.options.Clock.Now()
		answer, err := handle(r)
		if answer.status == 0 {
			answer = problemReply(err)
		}
		if answer.status == http.StatusRequestEntityTooLarge {
			answer.writeAndDrain(w, r.Body)
		} else {
			answer.write(w)
		}
		s.log(r, routePath, answer.status, err, s.options.Clock.Now().Sub(began))
	}
}

// log names the route and never the URL, which may hold a token.
func (s *Server) log(r *http.Request, routePath string, status int, err error, took time.Duration) {
	level := slog.LevelInfo
	switch {
	case status >= http.StatusInternalServerError && err != nil:
		level = slog.LevelError
	case status >= http.StatusBadRequest:
		level = slog.LevelWarn
	case r.Method == http.MethodGet || routePath == "/triggers/find":
		level = slog.LevelDebug
	}
	attrs := []slog.Attr{
		slog.String("method", r.Method), slog.String("route", routePath),
		slog.Int("status", status), slog.Int64("ms", took.Milliseconds()),
	}
	if err != nil {
		secrets := slices.Concat(s.options.Tokens.plain, s.options.ReadTokens.plain, s.options.WebhookTokens.plain)
		attrs = append(attrs, slog.String("error", web.Excerpt(err.Error(), secrets...)))
	}
	s.options.Log.LogAttrs(r.Context(), level, "request", attrs...)
}
