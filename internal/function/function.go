// Package function wires the queue, the search client and the server together from settings. It is
// all that the hosts share: a handler and a tick.
package function

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/clock"
	"indexgate/internal/dispatch"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/entra"
	"indexgate/internal/gate"
	"indexgate/internal/metrics"
	"indexgate/internal/notify"
	"indexgate/internal/queue"
	"indexgate/internal/search"
	"indexgate/internal/server"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

// searchTries is low because the next tick is the retry.
const searchTries = 2

// NotifyLimit is the longest that Notify takes.
const NotifyLimit = notify.Limit

// Options is what the platform provides. Only Store is required.
type Options struct {
	Store store.Store
	// Clock defaults to the machine's, and Log to none.
	Clock clock.Clock
	Log   *slog.Logger
	// Transport carries every request that the function makes. Default: as in web.Config.
	Transport http.RoundTripper
	// TickEvery is as in queue.Options.
	TickEvery time.Duration
	// Alarm, if set, must call Wake after the delay. Without one, held runs start at the next tick.
	Alarm dispatch.Alarm
	// Assertion is as in entra.Settings: it fetches a token for entra.Audience(settings.Endpoint).
	Assertion func(context.Context) (string, error)
}

// Function serves one search service. It is safe for concurrent use.
type Function struct {
	queue    *queue.Queue
	handler  http.Handler
	notifier *notify.Notifier
	log      *slog.Logger
}

// New builds a function. It does no I/O, and its errors are bad settings.
func New(settings Settings, options Options) (*Function, error) {
	if options.Clock == nil {
		options.Clock = clock.Real{}
	}
	log := options.Log
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	if keys := settings.keys; keys.Full.Weak() || keys.Read.Weak() || keys.Webhook.Weak() {
		log.Warn("a token is short enough to be guessed; make one with: openssl rand -hex 32")
	}
	onRetry := func(retry web.Retry) { log.Warn(retry.String()) }

	credential, err := entra.Choose(entra.Settings{
		Endpoint: settings.Endpoint, Getenv: settings.getenv, Assertion: options.Assertion,
		Clock: options.Clock, Transport: options.Transport, OnRetry: onRetry,
	})
	if err != nil {
		return nil, fmt.Errorf("sign in to Azure: %w", err)
	}
	client := search.New(search.Config{
		Endpoint: settings.Endpoint, APIVersion: settings.APIVersion, Credential: credential, Tries: searchTries,
		Clock: options.Clock, Transport: options.Transport, OnRetry: onRetry,
	})
	q := queue.New(queue.Options{
		Store: options.Store, Gate: gate.Gate{Search: client}, Clock: options.Clock, DailyCap: settings.DailyCap, Log: log,
		TickEvery: options.TickEvery, Settle: settings.Settle, MoveFrom: settings.MoveFrom, Alarm: options.Alarm,
	})
	backend := store.Backend{Store: options.Store, Clock: options.Clock, Random: rand.Uint64}
	return &Function{
		queue: q, log: log,
		handler: server.New(server.Options{
			Queue: q, Backend: backend, Keys: settings.keys, Endpoint: settings.Endpoint, Log: log,
		}),
		notifier: notify.New(notify.Options{
			URL: settings.notifyURL, Format: settings.notifyFormat, Service: settings.Endpoint.Host,
			Backend: backend, Transport: options.Transport, Log: log,
		}),
	}, nil
}

// Handler serves the HTTP API and the dashboard.
func (f *Function) Handler() http.Handler { return f.handler }

// Tick is Dispatch and then Notify, for a platform on which nothing may outlive the call.
func (f *Function) Tick(ctx context.Context) (tick.Report, error) {
	report, err := f.Dispatch(ctx)
	f.Notify(ctx, report, err)
	return report, err
}

// Dispatch concludes the runs that have ended and starts what fits. It logs the tick's figures in one
// line, on which a host with no metrics of its own can alert.
func (f *Function) Dispatch(ctx context.Context) (tick.Report, error) {
	report, err := f.queue.Tick(ctx)
	f.log.LogAttrs(ctx, slog.LevelInfo, "tick", metrics.LogAttrs(metrics.OfTick(report))...)
	return report, err
}

// Notify takes the results of Dispatch. It sends one message if INDEXGATE_NOTIFY_URL is set, and they
// hold news or earlier news is undelivered. It takes at most NotifyLimit, and only logs a failure.
func (f *Function) Notify(ctx context.Context, report tick.Report, tickErr error) {
	switch {
	case tickErr != nil:
		f.notifier.StoreFailed(ctx)
	case !report.Skipped:
		f.notifier.Send(ctx, report.Facts(), report.News, report.Counts.FailedTriggers)
	}
}

// Open is queue.Queue.Open. A store that belongs to another service gives state.ErrOtherService.
func (f *Function) Open(ctx context.Context, exclusive bool) error {
	return f.queue.Open(ctx, exclusive)
}

// Wake answers an alarm.
func (f *Function) Wake(ctx context.Context, indexers []string) error {
	return f.queue.Wake(ctx, indexers)
}

// Submit does what POST /triggers does with the body and the idempotency key, for a scheduled event.
// A bad body is an *api.Problem.
func (f *Function) Submit(ctx context.Context, body []byte, key string) ([]api.Trigger, error) {
	request, err := server.ParseTriggers(body)
	if err != nil {
		return nil, err
	}
	request.Key = key
	return f.queue.Submit(ctx, request)
}
