package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"indexgate/internal/store"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const (
	adminKey     = "the-admin-key-of-the-service"
	token        = "the-token-that-opens-everything"
	webhookToken = "the-token-that-opens-webhooks"
)

// service is a simulated search service on loopback, with a clock that only the test moves.
type service struct {
	*searchsim.Service
	clock *clocktest.Virtual
	url   string
}

func newService(t testing.TB, config searchsim.Config, indexers ...string) service {
	clk := clocktest.NewVirtual(clocktest.Morning())
	config.Now, config.APIKey = clk.Now, adminKey
	sim := searchsim.New(config)
	for _, name := range indexers {
		sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: 10 * time.Second})
	}
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	return service{sim, clk, server.URL}
}

func fleet(size int) []string {
	names := make([]string, size)
	for i := range names {
		names[i] = fmt.Sprintf("tenant-%04d", i)
	}
	return names
}

// rig is the handler in this process, with a store, a network and a stand-in for Secrets Manager in memory.
type rig struct {
	service
	platform platform
	network  http.ServeMux
	store    *outages
	env      map[string]string
	log      bytes.Buffer
	metrics  bytes.Buffer

	mu          sync.Mutex
	secrets     map[string]string // by ARN
	secretReads int
	alarms      []sentAlarm
	sqsDown     bool
}

func newRig(t testing.TB) *rig {
	r := &rig{service: newService(t, searchsim.Config{}, "docs"), store: &outages{Store: memstore.New()}, secrets: map[string]string{}}
	r.network.Handle("/", r.Service)
	r.network.HandleFunc("aws.example/", r.serveSecret)
	r.env = map[string]string{
		"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_ENDPOINT_URL": "https://aws.example",
		"AZURE_SEARCH_ENDPOINT": r.url, "AZURE_SEARCH_API_KEY": adminKey, "INDEXGATE_TOKEN": token, "INDEXGATE_TABLE": "queue",
		"AWS_LAMBDA_FUNCTION_NAME": "the-function", "INDEXGATE_SETTLE": "0",
	}
	r.platform = platform{
		getenv: func(name string) string { return r.env[name] },
		clock:  r.clock, log: slog.New(slog.NewJSONHandler(&r.log, nil)), metrics: &r.metrics, transport: r,
	}
	return r
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	reply, served := httptest.NewRecorder(), req.Clone(req.Context())
	served.Host, served.Body = req.URL.Host, cmp.Or[io.ReadCloser](req.Body, http.NoBody)
	r.network.ServeHTTP(reply, served)
	return reply.Result(), nil
}

func (r *rig) handler() *handler { return newHandler(r.platform, r.store) }

// setSecret moves a setting into Secrets Manager, or changes it there.
func (r *rig) setSecret(setting, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.env[setting+"_ARN"], r.secrets["arn:"+setting] = "arn:"+setting, value
}

func (r *rig) denySecret(setting string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.secrets, "arn:"+setting)
}

func (r *rig) reads() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.secretReads
}

func (r *rig) serveSecret(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secretReads++
	var input struct{ SecretID string }
	_ = json.NewDecoder(req.Body).Decode(&input)
	if value, ok := r.secrets[input.SecretID]; ok {
		_ = json.NewEncoder(w).Encode(struct{ SecretString string }{value})
		return
	}
	w.WriteHeader(http.StatusBadRequest)
	_, _ = fmt.Fprint(w, `{"__type":"AccessDeniedException","message":"account 123456789012 may not"}`)
}

// outages is a store that is down for its next few reads.
type outages struct {
	store.Store
	reads atomic.Int64
}

func (o *outages) Get(ctx context.Context, key string) (store.Item, error) {
	if o.reads.Add(-1) >= 0 {
		return store.Item{}, errors.New("the store is down")
	}
	return o.Store.Get(ctx, key)
}

func urlEvent(method, path, bearer, body string) []byte {
	event := events.LambdaFunctionURLRequest{RawPath: path, Headers: map[string]string{"authorization": "Bearer " + bearer}, Body: body}
	event.RequestContext.HTTP.Method = method
	payload, _ := json.Marshal(event)
	return payload
}

func try(t testing.TB, h *handler, payload []byte) (reply []byte, err error) {
	clocktest.Unhurried(t, func(ctx context.Context) { reply, err = h.Invoke(ctx, payload) })
	return reply, err
}

func invoke[Reply any](t testing.TB, h *handler, payload []byte) Reply {
	t.Helper()
	var reply Reply
	encoded, err := try(t, h, payload)
	if err == nil {
		err = json.Unmarshal(encoded, &reply)
	}
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantStatus(t *testing.T, h *handler, bearer string, want int) events.LambdaFunctionURLResponse {
	t.Helper()
	reply := invoke[events.LambdaFunctionURLResponse](t, h, urlEvent(http.MethodGet, "/queue", bearer, ""))
	if reply.StatusCode != want {
		t.Fatalf("with %q: got %d %s, want %d", bearer, reply.StatusCode, reply.Body, want)
	}
	return reply
}
