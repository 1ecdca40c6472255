// Package server is the function's HTTP side: its routes, and what each reads and replies.
// docs/openapi.yaml describes it, and the tests check that the two agree.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"indexgate/internal/queue"
	"indexgate/internal/server/auth"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

// requestLimit is less than the 30 seconds that Event Grid and api.Client wait for a reply.
const requestLimit = 25 * time.Second

// Options describes a Server.
type Options struct {
	Queue *queue.Queue
	// Backend keeps the dashboard's sign-outs, and gives the time.
	store.Backend
	Keys auth.Keys
	// Endpoint is the search service, which the dashboard names.
	Endpoint *url.URL
	Log      *slog.Logger
}

// Server is the function's http.Handler.
type Server struct {
	options   Options
	mux       *http.ServeMux
	guard     *auth.Guard
	readiness readiness
}

// route is one operation. Its path may end in one {parameter}.
type route struct {
	method, path string
	// needs is the least access that a bearer token must give. With None, the handler decides.
	needs  auth.Access
	handle func(*Server, *http.Request) (reply, error)
}

var routes = []route{
	{http.MethodPost, "/triggers", auth.Full, (*Server).submit},
	{http.MethodPost, "/triggers/find", auth.Full, (*Server).find},
	{http.MethodPost, "/triggers/withdraw", auth.Full, (*Server).withdraw},
	{http.MethodGet, "/triggers/{id}", auth.ReadOnly, (*Server).trigger},
	{http.MethodDelete, "/triggers/{id}", auth.Full, (*Server).cancel},
	{http.MethodPost, "/check", auth.Full, (*Server).check},
	{http.MethodGet, "/budget", auth.ReadOnly, (*Server).budget},
	{http.MethodGet, "/queue", auth.ReadOnly, (*Server).queue},
	{http.MethodPost, "/queue/pause", auth.Full, (*Server).pause},
	{http.MethodPost, "/queue/resume", auth.Full, (*Server).resume},
	{http.MethodPost, "/queue/retry", auth.Full, (*Server).retry},
	{http.MethodPost, "/queue/cancel", auth.Full, (*Server).cancelAll},
	{http.MethodGet, "/indexers/{name}", auth.ReadOnly, (*Server).indexer},
	{http.MethodGet, "/rules", auth.ReadOnly, (*Server).rules},
	{http.MethodPut, "/rules", auth.Full, (*Server).applyRules},
	{http.MethodPost, "/webhooks/indexers/{name}", auth.None, (*Server).indexerWebhook},
	{http.MethodOptions, "/webhooks/indexers/{name}", auth.None, (*Server).cloudEventsHandshake},
	{http.MethodPost, "/webhooks/blobs", auth.None, (*Server).blobWebhook},
	{http.MethodOptions, "/webhooks/blobs", auth.None, (*Server).cloudEventsHandshake},
	{http.MethodGet, "/", auth.None, (*Server).dashboard},
	{http.MethodPost, "/", auth.None, fromOwnPage((*Server).signIn)},
	{http.MethodPost, "/sign-out", auth.None, fromOwnPage((*Server).signOut)},
	{http.MethodPost, "/controls", auth.None, fromOwnPage((*Server).control)},
	{http.MethodGet, "/metrics", auth.ReadOnly, (*Server).metrics},
	{http.MethodGet, "/healthz", auth.None, (*Server).alive},
	{http.MethodGet, "/readyz", auth.None, (*Server).ready},
}

var (
	errNoRoute      = refuse(http.StatusNotFound, "", "there is no such route; triggers go to POST /triggers, /webhooks/indexers/NAME or /webhooks/blobs")
	errUnauthorized = refuse(http.StatusUnauthorized, "Authorization",
		"the token is missing or wrong: send Authorization: Bearer TOKEN (the webhook token opens only the webhook routes)")
	errReadOnly = refuse(http.StatusForbidden, "Authorization", "the read token opens only the GET routes: this needs INDEXGATE_TOKEN")
)

// New returns a server. It does no I/O.
func New(options Options) *Server {
	s := &Server{options: options, mux: http.NewServeMux(), guard: auth.New(options.Keys, options.Backend)}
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
			if err := require(s.guard.BearerAccess(r), rt.needs); err != nil {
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

// require returns the refusal for a caller who has less access than is needed.
func require(granted, needed auth.Access) error {
	switch {
	case granted >= needed:
		return nil
	case granted == auth.None:
		return errUnauthorized
	}
	return errReadOnly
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
		attrs = append(attrs, slog.String("error", web.Excerpt(err.Error(), s.options.Keys.Secrets()...)))
	}
	s.options.Log.LogAttrs(r.Context(), level, "request", attrs...)
}
