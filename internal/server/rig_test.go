package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/store"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const (
	token        = "the-token-that-opens-everything"
	nextToken    = "the-token-that-comes-next"
	readToken    = "the-token-that-only-reads"
	webhookToken = "the+webhook/token=="
	apiKey       = "the-search-key"
	origin       = "http://127.0.0.1"

	handshake = `[{"eventType": "Microsoft.EventGrid.SubscriptionValidationEvent", "data": {"validationCode": "abc"}}]`
)

var midnight = time.Date(2027, 3, 9, 0, 0, 0, 0, time.UTC)

// rig is the real function over the simulated service, with the indexers docs and tenant-1 and -2.
// It holds every reply to docs/openapi.yaml, and fails the test if a secret reaches a reply or the log.
type rig struct {
	testing.TB
	*function.Function
	clock *clocktest.Virtual
	sim   *searchsim.Service
	store *watchedStore
	log   bytes.Buffer
}

func newRig(t testing.TB) *rig {
	t.Helper()
	r := newBareRig(t, searchsim.Config{}, nil)
	r.clock.Advance(9 * time.Hour)
	for _, name := range []string{"docs", "tenant-1", "tenant-2"} {
		r.sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: 20 * time.Second})
	}
	return r
}

// newBareRig starts at midnight, with no indexers.
func newBareRig(t testing.TB, config searchsim.Config, env map[string]string) *rig {
	t.Helper()
	r := &rig{TB: t, clock: clocktest.NewVirtual(midnight), store: &watchedStore{Store: memstore.New()}}
	config.Now, config.APIKey = r.clock.Now, apiKey
	r.sim = searchsim.New(config)
	r.restart(env)
	t.Cleanup(func() { r.keepsSecrets("the log", r.log.String()) })
	return r
}

func (r *rig) restart(overrides map[string]string) {
	r.Helper()
	env := map[string]string{
		"AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": apiKey,
		"INDEXGATE_TOKEN": token + ", " + nextToken, "INDEXGATE_WEBHOOK_TOKEN": webhookToken, "INDEXGATE_READ_TOKEN": readToken,
		"INDEXGATE_SETTLE": "0",
	}
	maps.Copy(env, overrides)
	settings, err := function.ReadSettings(func(name string) string { return env[name] })
	r.must(err)
	r.Function, err = function.New(settings, function.Options{
		Store: r.store, Clock: r.clock, Transport: r.sim,
		Log: slog.New(slog.NewJSONHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	r.must(err)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) keepsSecrets(where, text string) {
	r.Helper()
	for _, secret := range []string{token, nextToken, readToken, webhookToken, apiKey} {
		if strings.Contains(text, secret) {
			r.Errorf("%s holds the secret %q", where, secret)
		}
	}
}

// tick lets n minutes pass, each with its tick.
func (r *rig) tick(n int) {
	r.Helper()
	for range n {
		r.clock.Advance(time.Minute)
		var err error
		clocktest.Unhurried(r.TB, func(ctx context.Context) { _, err = r.Tick(ctx) })
		r.must(err)
	}
}

// request makes one from a line such as "GET /queue", and from headers such as "Name: value".
func request(line, body string, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	req := httptest.NewRequestWithContext(context.Background(), method, origin+target, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	return req
}

func bearer(token string) string { return "Authorization: Bearer " + token }

func (r *rig) serve(req *http.Request) response {
	r.Helper()
	recorder := httptest.NewRecorder()
	clocktest.Unhurried(r.TB, func(ctx context.Context) { r.Handler().ServeHTTP(recorder, req.WithContext(ctx)) })
	r.must(checkReply(req, recorder))
	r.keepsSecrets("the reply's header", fmt.Sprint(recorder.Header()))
	return response{r, recorder, req.Method + " " + req.URL.Path}
}

// RoundTrip lets an api.Client reach the handler.
func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := checkRequest(req); err != nil {
		r.Error(err)
	}
	return r.serve(req).Result(), nil
}

// send makes a request with no token but those in the headers.
func (r *rig) send(line, body string, headers ...string) response {
	r.Helper()
	return r.serve(request(line, body, headers...))
}

// call makes a request with the token.
func (r *rig) call(line, body string, headers ...string) response {
	r.Helper()
	return r.send(line, body, append(headers, bearer(token))...)
}

func (r *rig) trigger(indexer string) api.Trigger {
	r.Helper()
	return r.call("POST /triggers", `{"indexers": ["`+indexer+`"], "awaited": true}`).want(202).triggers()[0]
}

func (r *rig) queue() api.Queue {
	r.Helper()
	return decode[api.Queue](r.call("GET /queue", "").want(200))
}

type response struct {
	rig *rig
	*httptest.ResponseRecorder
	line string
}

// want checks the status, and that the body has each of the texts.
func (r response) want(status int, texts ...string) response {
	r.rig.Helper()
	if r.Code != status {
		r.rig.Fatalf("%s gave %d, want %d: %.500s", r.line, r.Code, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body.String(), text) {
			r.rig.Errorf("the reply to %s lacks %q: %.20000s", r.line, text, r.Body)
		}
	}
	return r
}

func (r response) lacks(texts ...string) response {
	r.rig.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body.String(), text) {
			r.rig.Errorf("the reply to %s has %q", r.line, text)
		}
	}
	return r
}

func (r response) triggers() []api.Trigger { return decode[api.Triggers](r).Triggers }

// indexers gives the indexers of the reply's triggers, with spaces between.
func (r response) indexers() string {
	var names []string
	for _, trigger := range r.triggers() {
		names = append(names, trigger.Indexer)
	}
	return strings.Join(names, " ")
}

func decode[T any](r response) (value T) {
	r.rig.Helper()
	r.rig.must(json.Unmarshal(r.Body.Bytes(), &value))
	return value
}

func blobEvent(kind, container, path, data string) string {
	return fmt.Sprintf(`{"eventType": "Microsoft.Storage.%s", "subject": %q, "data": {%s}}`,
		kind, "/blobServices/default/containers/"+container+"/blobs/"+path, data)
}

var errStoreDown = errors.New("the table arn:queue is on fire")

// watchedStore counts the uses of a store, and can take it down.
type watchedStore struct {
	store.Store
	down atomic.Bool
	full atomic.Bool // it can be read and not written
	uses atomic.Int64
}

func (s *watchedStore) unless(use func() error) error {
	if s.uses.Add(1); s.down.Load() {
		return errStoreDown
	}
	return use()
}

func (s *watchedStore) Get(ctx context.Context, key string) (item store.Item, err error) {
	err = s.unless(func() error {
		item, err = s.Store.Get(ctx, key)
		return err
	})
	return item, err
}

func (s *watchedStore) Put(ctx context.Context, item store.Item) (version string, err error) {
	if s.full.Load() {
		return "", errStoreDown
	}
	err = s.unless(func() (err error) {
		version, err = s.Store.Put(ctx, item)
		return err
	})
	return version, err
}

func (s *watchedStore) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	return s.unless(func() error { return s.Store.List(ctx, prefix, visit) })
}

// damage overwrites a stored item with bytes that cannot be read.
func (r *rig) damage(key string) {
	r.Helper()
	item, err := r.store.Get(r.Context(), key)
	r.must(err)
	_, err = r.store.Put(r.Context(), store.Item{Key: key, Version: item.Version, Data: []byte(`{"format": 2, "trunc`)})
	r.must(err)
}
