// Package auth decides what a request may do, from its token or from the dashboard's cookie.
package auth

import (
	"net/http"
	"slices"
	"strings"

	"indexgate/internal/clock"
	"indexgate/internal/store"
)

// Access is what a token opens. Each level includes those before it.
type Access int

// The levels of access.
const (
	None Access = iota
	ReadOnly
	Full
)

// Keys are all the function's tokens. Full opens everything, Read only the GET routes, and Webhook only the webhooks.
type Keys struct{ Full, Read, Webhook Tokens }

// Secrets returns every token, so that a log can leave them out.
func (k Keys) Secrets() []string { return slices.Concat(k.Full.plain, k.Read.plain, k.Webhook.plain) }

// Guard is safe for concurrent use, and any number of them may share one store.
type Guard struct {
	keys     Keys
	clock    clock.Clock
	signOuts *store.Collection[signOuts, *signOuts]
}

// New returns a guard that keeps the dashboard's sign-outs in the backend. It does no I/O.
func New(keys Keys, backend store.Backend) *Guard {
	return &Guard{keys: keys, clock: backend.Clock, signOuts: store.NewCollection[signOuts](backend, "sign-outs")}
}

// BearerAccess returns what the request's bearer token opens.
func (g *Guard) BearerAccess(r *http.Request) Access { return g.accessOf(bearer(r)) }

func (g *Guard) accessOf(token string) Access {
	switch {
	case g.keys.Full.has(token):
		return Full
	case g.keys.Read.has(token):
		return ReadOnly
	}
	return None
}

// OpensWebhooks takes only a webhook token from the URL, because URLs end up in other people's logs.
func (g *Guard) OpensWebhooks(r *http.Request) bool {
	return g.keys.Full.has(bearer(r)) || g.keys.Webhook.has(bearer(r)) || g.keys.Webhook.has(queryToken(r))
}

// HasBearer reports whether the request has a bearer token, right or wrong.
func HasBearer(r *http.Request) bool { return bearer(r) != "" }

// HasToken is HasBearer for a webhook, whose token may also be in the URL.
func HasToken(r *http.Request) bool { return HasBearer(r) || queryToken(r) != "" }

// bearer returns the token of the Authorization header, or "".
func bearer(r *http.Request) string {
	if words := strings.Fields(r.Header.Get("Authorization")); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		return words[1]
	}
	return ""
}

// queryToken returns the token of the URL, or "". No token has a space, so one stands for a + that was not escaped.
func queryToken(r *http.Request) string {
	return strings.ReplaceAll(r.URL.Query().Get("token"), " ", "+")
}
