// Package notify tells people of a tick's news, through a webhook of Slack or Teams.
//
// News goes into an outbox in the store, and leaves it once the receiver has accepted it. So it outlives
// a restart and a receiver that is down, and only one of several replicas sends it.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"indexgate/internal/health"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

const (
	// Limit is all the time that Send takes. The receiver must answer within postLimit of its start, which
	// leaves time to note the result.
	Limit     = 3 * time.Second
	postLimit = Limit - 500*time.Millisecond
	// claimLength is how long other replicas leave a message to the one that is sending it.
	claimLength = 30 * time.Second
	// The outbox keeps the newest maxPending events, for at most keepFor.
	maxPending = 20
	keepFor    = 24 * time.Hour

	maxReply = 1 << 20
)

// Options describes a Notifier.
type Options struct {
	// URL is a secret. It is empty if nobody is to be told.
	URL    string
	Format Format
	// Service is the search service's host.
	Service string
	store.Backend
	Transport http.RoundTripper
	Log       *slog.Logger
}

// Notifier sends notifications. It is safe for concurrent use.
type Notifier struct {
	options Options
	web     *web.Client
	outbox  *store.Collection[outbox, *outbox]

	storeOutage storeOutage
}

// New returns a notifier. It does no I/O.
func New(o Options) *Notifier {
	return &Notifier{
		options: o, outbox: store.NewCollection[outbox](o.Backend, "outbox"),
		web: web.New(web.Config{Clock: o.Clock, Transport: o.Transport, MaxBody: maxReply}),
	}
}

// outbox is the events that have not been delivered, oldest first.
type outbox struct {
	store.Header
	Pending []event `json:"pending"`
	// NotBefore keeps others from sending while one is, and spaces the tries that get no answer.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Unanswered counts the tries in a row that timed out.
	Unanswered int `json:"unanswered,omitempty"`
}

// Clone implements store.Document.
func (o *outbox) Clone() *outbox {
	clone := *o
	clone.Pending = slices.Clone(o.Pending)
	return &clone
}

// Send posts one message with a tick's news and any that is still undelivered. It only logs a failure.
func (n *Notifier) Send(ctx context.Context, facts health.Facts, news health.News, failedTriggers int) {
	if n.options.URL == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	postCtx, cancelPost := context.WithTimeout(ctx, postLimit)
	defer cancelPost()

	fresh := append(n.storeRecovered(facts), eventsOf(facts, news, failedTriggers)...)
	for i := range fresh {
		fresh[i].ID = store.Token(n.options.Random())
	}
	due, storeErr := n.claim(postCtx, fresh, facts.Now)
	if storeErr != nil { // The news can still get its one try.
		n.options.Log.Error("the outbox of notifications cannot be used", "error", storeErr)
		due = fresh
	}
	if len(due) == 0 {
		return
	}
	taken, postErr := n.post(postCtx, due, facts.Now)
	if storeErr == nil {
		n.release(ctx, taken, postErr == nil, postCtx.Err() != nil, facts.Now)
	}
}

// claim adds events to the outbox. It returns all that are pending, unless it is too soon to send them.
func (n *Notifier) claim(ctx context.Context, fresh []event, now time.Time) (due []event, err error) {
	change := func(o *outbox) error {
		free := !now.Before(o.NotBefore) || o.NotBefore.Sub(now) > keepFor // The latter was set by a wrong clock.
		if due = nil; len(fresh) == 0 && (len(o.Pending) == 0 || !free) {
			return store.ErrUnchanged
		}
		o.Pending = slices.DeleteFunc(append(o.Pending, fresh...), func(e event) bool { return now.Sub(e.At) > keepFor })
		o.Pending = o.Pending[max(0, len(o.Pending)-maxPending):]
		if free {
			due, o.NotBefore = o.Pending, now.Add(claimLength)
		}
		return nil
	}
	if _, err = n.outbox.Update(ctx, "", change); n.outbox.Discard(ctx, err) {
		_, err = n.outbox.Update(ctx, "", change)
	}
	return due, err
}

// release notes how a try ended. A receiver that refused gets the message again at the next tick. One
// that timed out may have shown it, so it waits longer each time: 0, 1, 4 and then 9 minutes, and so on.
func (n *Notifier) release(ctx context.Context, tried []event, delivered, timedOut bool, now time.Time) {
	_, err := n.outbox.Update(ctx, "", func(o *outbox) error {
		if timedOut && !delivered {
			o.NotBefore = now.Add(min(time.Duration(o.Unanswered*o.Unanswered)*time.Minute, time.Hour))
			o.Unanswered++
			return nil
		}
		o.NotBefore, o.Unanswered = time.Time{}, 0
		o.Pending = slices.DeleteFunc(o.Pending, func(e event) bool {
			return delivered && slices.ContainsFunc(tried, func(sent event) bool { return sent.ID == e.ID })
		})
		return nil
	})
	if err != nil {
		n.options.Log.Error("the result of a notification was not stored, so it may be sent again", "error", err)
	}
}

// post sends as many of the events as fit in one message, and returns those. It logs a failure, but not
// the reply's body, since that may repeat the URL.
func (n *Notifier) post(ctx context.Context, events []event, now time.Time) ([]event, error) {
	body, taken := n.options.Format.compose(n.options.Service, events, now)
	response, err := n.web.Do(ctx, web.Request{
		Method: http.MethodPost, URL: n.options.URL, Body: body, Header: http.Header{"Content-Type": {"application/json"}},
	})
	if err == nil && !response.OK() {
		err = errors.New(web.StatusLine(response.Status))
	}
	if err != nil {
		n.options.Log.Error("the notification was not delivered", "error", err, "body", string(body))
	}
	return taken, err
}
