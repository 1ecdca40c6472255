package soak

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"indexgate/internal/gate"
	"indexgate/internal/queue"
	"indexgate/internal/search"
	"indexgate/internal/server"
	"indexgate/internal/server/auth"
	"indexgate/internal/store"
	"indexgate/internal/testkit/searchsim"
)

var (
	errCrashed  = errors.New("the instance has crashed")
	errInjected = errors.New("injected fault")
)

// instance is one process of the function. Like a Lambda, it does one thing at a time. It is its own
// clock, store and network, so that each step that it takes can go wrong.
type instance struct {
	*world
	queue    *queue.Queue
	handler  http.Handler
	skew     time.Duration
	flawless bool
	// crashed means that nothing it does has any effect, and stalled that its current work once stood still.
	crashed, stalled bool
	faults           int // how many have struck it
}

func (w *world) newInstance() *instance {
	in := &instance{world: w, skew: w.pick(0, 0, 40*time.Second, -7*time.Minute, 3*time.Hour)}
	endpoint, endpointErr := search.ParseEndpoint(searchsim.Endpoint)
	tokens, tokensErr := auth.ParseTokens(token)
	if err := errors.Join(endpointErr, tokensErr); err != nil {
		w.t.Fatal(err)
	}
	log := slog.New(slog.NewTextHandler(&w.story, nil))
	client := search.New(search.Config{Endpoint: endpoint, Credential: search.Key(adminKey), Clock: in, Transport: in, Tries: 1})
	in.queue = queue.New(queue.Options{Store: in, Gate: gate.Gate{Search: client, Parallel: 1}, Clock: in, Log: log, Random: w.chance.Uint64,
		Settle: w.settle, DailyCap: w.dailyCap, Alarm: in.setAlarm})
	in.handler = server.New(server.Options{Queue: in.queue, Keys: auth.Keys{Full: tokens}, Clock: in, Log: log})
	return in
}

// invoke lends work an idle instance or a new one, and reports whether it lived to answer.
func (w *world) invoke(work func(*instance)) bool {
	var in *instance
	if n := len(w.idle); n > 0 {
		i := w.chance.IntN(n)
		in, w.idle[i] = w.idle[i], w.idle[n-1]
		w.idle = w.idle[:n-1]
	} else {
		in = w.newInstance()
	}
	in.stalled = false
	work(in)
	if !in.crashed {
		w.idle = append(w.idle, in)
	}
	return !in.crashed
}

func (w *world) tick() {
	w.invoke(func(in *instance) {
		ctx, cancel := context.WithTimeout(context.Background(), w.pick(50*time.Second, time.Hour))
		defer cancel()
		began, faults := time.Now(), in.faults
		if report, err := in.queue.Tick(ctx); err != nil {
			w.tell("tick: %v", err)
		} else if !report.Skipped && in.faults == faults {
			w.soundTicks = append(w.soundTicks, began)
		}
	})
}

// setAlarm is a timer that may fail, be lost, or go off twice. Any instance may get the wake.
func (in *instance) setAlarm(_ context.Context, after time.Duration, indexers []string) error {
	if in.crashed || in.strikes("an alarm cannot be set", 1) {
		return errInjected
	}
	for range in.pick(0, 1, 1, 1, 1, 1, 1, 2) {
		in.after(after, func() {
			in.invoke(func(in *instance) {
				ctx, cancel := context.WithTimeout(context.Background(), 110*time.Second)
				defer cancel()
				in.totals["action: wake"]++
				in.tell("wake %v: %v", indexers, in.queue.Wake(ctx, indexers))
			})
		})
	}
	return nil
}

func (in *instance) serve(method, path, key, body string) *httptest.ResponseRecorder {
	req := httptest.NewRequestWithContext(context.Background(), method, path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	if key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	reply := httptest.NewRecorder()
	in.handler.ServeHTTP(reply, req)
	in.checkSecrets("a reply", reply.Body.Bytes())
	return reply
}

func (in *instance) Now() time.Time { return time.Now().Add(in.skew) }

func (in *instance) Sleep(ctx context.Context, d time.Duration) error {
	return in.sleepUntilDone(ctx, d)
}

// strikes reports whether the named fault, at its share of the world's rate, hits this step.
func (in *instance) strikes(fault string, share float64) bool {
	if in.flawless || time.Now().After(in.calmAt) || !in.odds(share*in.faultRate) {
		return false
	}
	in.faults++
	in.totals["fault: "+fault]++
	in.tell("fault: %s", fault)
	return true
}

// step is the way to and from the store or the service. It may crash the instance on either side of
// the effect, or stall it after it has decided on the effect, which then comes late.
func (in *instance) step(ctx context.Context, latency time.Duration, weight float64, effect func(context.Context) error) error {
	if in.flawless {
		return effect(ctx)
	}
	if in.crashed = in.crashed || in.strikes("crash before a step", 0.2*weight); in.crashed {
		return errCrashed
	}
	if err := in.Sleep(ctx, in.between(latency/2, 2*latency)); err != nil {
		return err
	}
	if in.strikes("stall", 0.1*weight) {
		in.stalled, ctx = true, context.WithoutCancel(ctx)
		in.sleep(in.between(15*time.Second, 8*time.Minute))
	}
	err := effect(ctx)
	if in.crashed = in.strikes("crash after a step", 0.2*weight); in.crashed {
		return errCrashed
	}
	return errors.Join(err, in.Sleep(ctx, in.between(latency/2, 2*latency)))
}

const (
	storeLatency = 4 * time.Millisecond
	azureLatency = 25 * time.Millisecond
	// POSTs are few among the steps and matter most, so faults favour them.
	postWeight = 8
)

func (in *instance) storeStep(ctx context.Context, effect func(context.Context) error) error {
	return in.step(ctx, storeLatency, 1, func(ctx context.Context) error {
		if in.strikes("store fails", 1) {
			return errInjected
		}
		err := effect(ctx)
		if in.strikes("store's reply is lost", 1) {
			return errInjected
		}
		return err
	})
}

func (in *instance) Get(ctx context.Context, key string) (item store.Item, err error) {
	err = in.storeStep(ctx, func(ctx context.Context) (err error) {
		item, err = in.store.Get(ctx, key)
		return err
	})
	return item, err
}

func (in *instance) Put(ctx context.Context, item store.Item) (version string, err error) {
	in.checkSecrets("the store", item.Data)
	err = in.storeStep(ctx, func(ctx context.Context) (err error) {
		version, err = in.store.Put(ctx, item)
		return err
	})
	return version, err
}

func (in *instance) Delete(ctx context.Context, key, version string) error {
	return in.storeStep(ctx, func(ctx context.Context) error { return in.store.Delete(ctx, key, version) })
}

func (in *instance) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	return in.storeStep(ctx, func(ctx context.Context) error { return in.store.List(ctx, prefix, visit) })
}

//nolint:bodyclose // The caller closes it.
func (in *instance) RoundTrip(req *http.Request) (reply *http.Response, err error) {
	weight := 1.0
	if req.Method == http.MethodPost {
		weight = postWeight
	}
	var posted *tenant
	err = in.step(req.Context(), azureLatency, weight, func(ctx context.Context) (err error) {
		if in.strikes("Azure fails before the effect", weight/2) {
			reply, err = in.azureFault(req)
			return err
		}
		if in.strikes("a gateway answers", weight/4) {
			reply = replyOf(req, in.pick(http.StatusOK, http.StatusNotFound), "<html>Gateway</html>")
			return nil
		}
		if req.Method == http.MethodPost {
			posted = in.checkPost(req)
		}
		if reply, err = in.sim.RoundTrip(req.WithContext(ctx)); err == nil && in.strikes("Azure fails after the effect", weight/2) {
			_ = reply.Body.Close()
			reply, err = in.azureFault(req)
		} else if err == nil {
			in.mislead(req, reply)
		}
		return err
	})
	if posted != nil && (err != nil || reply.StatusCode >= http.StatusTooManyRequests) && in.config.ShowDelay > time.Minute {
		posted.unanswered = time.Now()
	}
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// mislead makes one reply wrong. The replies about one indexer are not wrong twice in an hour, since the
// product believes what the service keeps saying.
func (in *instance) mislead(req *http.Request, reply *http.Response) {
	t := in.tenantOf(req)
	if reply.StatusCode != http.StatusOK || time.Since(t.misledAt) < time.Hour {
		return
	}
	switch {
	case strings.HasSuffix(req.URL.Path, "status") && in.strikes("an empty history", 1):
		reply.Body, reply.ContentLength = io.NopCloser(strings.NewReader(searchsim.EmptyHistory().Body)), -1
	case in.strikes("a wrong Date", 0.3):
		reply.Header.Set("Date", time.Now().Add(in.pick(40*time.Minute, 40*time.Minute, 30*time.Hour, -40*time.Minute)).UTC().Format(http.TimeFormat))
		in.wrongDateAt = time.Now()
	default:
		return
	}
	t.misledAt = time.Now()
}

// tenantOf returns the tenant that a request is about, or a stand-in for the service as a whole.
func (w *world) tenantOf(req *http.Request) *tenant {
	for _, t := range append(w.tenants, w.polled) {
		if strings.Contains(req.URL.Path, t.name) {
			return t
		}
	}
	return &w.service
}

func replyOf(req *http.Request, status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: -1, Request: req}
}

// azureFault is a time-out, a 429, or a 500 that echoes the request's key.
func (in *instance) azureFault(req *http.Request) (*http.Response, error) {
	status := in.pick(0, http.StatusTooManyRequests, http.StatusInternalServerError)
	if status == 0 {
		return nil, in.Sleep(req.Context(), time.Hour)
	}
	reply := replyOf(req, status, searchsim.ErrorBody("Something went wrong with "+req.Header.Get("api-key")))
	reply.Header.Set("Retry-After", "20")
	return reply, nil
}
