package server_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/google/go-cmp/cmp"

	"indexgate/internal/server"
	"indexgate/internal/testkit/searchsim"
)

type specification struct {
	*openapi3.T
	routers.Router
}

// spec is docs/openapi.yaml, which making a router also validates.
var spec = sync.OnceValue(func() specification {
	doc, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	if err != nil {
		panic(err)
	}
	router, err := legacy.NewRouter(doc)
	if err != nil {
		panic(err)
	}
	return specification{doc, router}
})

// described returns nil for a request that is not in the file as it is spelled.
func described(req *http.Request) *openapi3filter.RequestValidationInput {
	route, parameters, err := spec().FindRoute(req)
	if err != nil || !strings.Contains(route.Path, "{") && route.Path != req.URL.Path {
		return nil
	}
	return &openapi3filter.RequestValidationInput{
		Request: req, Route: route, PathParams: parameters,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
}

func checkRequest(req *http.Request) error {
	input := described(req)
	if input == nil {
		return fmt.Errorf("%s %s is not described", req.Method, req.URL.Path)
	}
	return openapi3filter.ValidateRequest(req.Context(), input)
}

func checkReply(req *http.Request, reply *httptest.ResponseRecorder) error {
	input := described(req)
	if input == nil || reply.Code == http.StatusMethodNotAllowed {
		return nil
	}
	return openapi3filter.ValidateResponse(req.Context(), (&openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}).SetBodyBytes(reply.Body.Bytes()))
}

func operations() map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	for path, item := range spec().Paths.Map() {
		for method, operation := range item.Operations() {
			all[method+" "+path] = operation
		}
	}
	return all
}

func TestTheFileDescribesExactlyTheRoutes(t *testing.T) {
	if diff := cmp.Diff(slices.Sorted(maps.Keys(operations())), slices.Sorted(slices.Values(server.Operations()))); diff != "" {
		t.Errorf("-described +served:\n%s", diff)
	}
}

// The rig refuses a status or a body that is not described. This is the other direction.
func TestEveryDescribedStatusCanHappen(t *testing.T) {
	for name, operation := range operations() {
		for code := range operation.Responses.Map() {
			t.Run(name+" "+code, func(t *testing.T) {
				t.Parallel()
				status, _ := strconv.Atoi(code)
				provoke(newRig(t), name, status).want(status)
			})
		}
	}
}

// provoke makes the request to the operation that should get the status.
func provoke(r *rig, operation string, status int) response {
	indexer, id, ids := "docs", r.trigger("docs").ID, []string(nil)
	credential, headers := token, []string{"WebHook-Request-Origin: eventgrid.azure.net"}
	var body string
	switch status {
	case http.StatusBadRequest:
		body, headers = "{", []string{"Idempotency-Key: " + strings.Repeat("k", 256)}
		if strings.HasPrefix(operation, "GET ") {
			indexer = "tenant-*"
		}
	case http.StatusUnauthorized:
		credential = "wrong"
	case http.StatusForbidden:
		credential = readToken
		if operation == "POST /" || operation == "POST /sign-out" {
			headers = append(headers, "Sec-Fetch-Site: cross-site")
		}
	case http.StatusNotFound:
		indexer, id = "absent", "absent"
	case http.StatusConflict:
		r.tick(3)
		if operation == "POST /triggers/withdraw" {
			ids = everyOtherOfMany(r)
		}
	case http.StatusGone:
		for range 40 {
			r.tick(3)
			r.trigger("docs")
		}
	case http.StatusServiceUnavailable:
		headers = append(headers, r.signIn(token))
		r.store.down.Store(true)
		r.sim.Inject(searchsim.Fault{Status: http.StatusBadGateway, Times: searchsim.Forever})
	}

	line := strings.NewReplacer("{id}", id, "{name}", indexer).Replace(operation)
	switch {
	case line == "GET /readyz" && status == http.StatusOK:
		r.tick(1)
	case line == "GET /":
		line += "?indexer=" + indexer
	case body != "":
	case line == "PUT /rules":
		body = "rules: []"
	case line == "POST /controls":
		body = "action=cancel&indexers=" + indexer
	case strings.HasPrefix(line, "POST /webhooks/") && status == http.StatusOK:
		body = handshake
	case line == "POST /webhooks/blobs":
		body = blobEvent("BlobCreated", "docs", "a.pdf", "")
	case line == "POST /":
		body = "token=" + credential
	case strings.HasPrefix(line, "POST /triggers/"):
		body = `{"ids": "` + strings.Join(append(ids, id), " ") + `"}`
	case line != "POST /queue/pause" && line != "POST /queue/resume":
		body = `{"indexers": ["` + indexer + `"]}`
	}
	req := request(line, body, append(headers, bearer(credential))...)
	if status == http.StatusRequestEntityTooLarge {
		req.ContentLength = server.MaxWebhookBody + 1
	}
	return r.serve(req)
}

// everyOtherOfMany returns more waiting triggers, no two of them neighbours, than a record can keep cancelled.
func everyOtherOfMany(r *rig) (ids []string) {
	r.call("POST /queue/pause", "").want(200)
	for i := range 4004 {
		triggers, err := r.Submit(r.Context(), []byte(`{"indexers": "docs"}`), "")
		if r.must(err); i%2 == 0 {
			ids = append(ids, triggers[0].ID)
		}
	}
	return ids
}
