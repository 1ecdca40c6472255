package dynamo_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"indexgate/internal/store"
	"indexgate/internal/store/dynamo"
	"indexgate/internal/testkit/peers"
)

func operation(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "DynamoDB_20120810.")
}

func storeOn(t *testing.T, dynamoDB http.HandlerFunc) store.Store {
	server := httptest.NewServer(dynamoDB)
	t.Cleanup(server.Close)
	return dynamo.New(peers.AWSConfig(server.URL), "the-table")
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuse(status int, code string) http.HandlerFunc {
	return reply(status, `{"__type":"com.amazonaws.dynamodb.v20120810#`+code+`"}`)
}

var calls = map[string]func(context.Context, store.Store) error{
	"GetItem": func(ctx context.Context, s store.Store) error {
		_, err := s.Get(ctx, "service")
		return err
	},
	"Query": func(ctx context.Context, s store.Store) error {
		return s.List(ctx, "indexer/", func(store.Item) error { return nil })
	},
	"PutItem": func(ctx context.Context, s store.Store) error {
		_, err := s.Put(ctx, store.Item{Key: "service", Version: "v1"})
		return err
	},
	"DeleteItem": func(ctx context.Context, s store.Store) error { return s.Delete(ctx, "service", "v1") },
}

func TestAWriteIsResentOnlyAfterThrottling(t *testing.T) {
	for name, failure := range map[string]struct {
		reply         http.HandlerFunc
		reads, writes bool // whether they are sent again
	}{
		"throttled":         {refuse(400, "ThrottlingException"), true, true},
		"over capacity":     {refuse(400, "ProvisionedThroughputExceededException"), true, true},
		"server error":      {refuse(500, "InternalServerError"), true, false},
		"broken connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true, false},
		"no table":          {refuse(400, "ResourceNotFoundException"), false, false},
	} {
		for op, resent := range map[string]bool{"GetItem": failure.reads, "Query": failure.reads, "PutItem": failure.writes, "DeleteItem": failure.writes} {
			t.Run(name+"/"+op, func(t *testing.T) {
				var requests atomic.Int32
				err := calls[op](t.Context(), storeOn(t, func(w http.ResponseWriter, r *http.Request) {
					if requests.Add(1) == 1 {
						failure.reply(w, r)
					}
					if requests.Load() > 1 {
						reply(200, "{}")(w, r)
					}
				}))
				if resent != (requests.Load() == 2) || resent != (err == nil) {
					t.Fatalf("%d requests and error %v; want it resent: %t", requests.Load(), err, resent)
				}
				if err != nil && (errors.Is(err, store.ErrConflict) || !strings.Contains(err.Error(), "the-table")) {
					t.Errorf("got %v, want an error that names the table", err)
				}
			})
		}
	}
}

// dynalite's reads are always consistent, so only the request can show this.
func TestReadsAreConsistent(t *testing.T) {
	for _, op := range []string{"GetItem", "Query"} {
		err := calls[op](t.Context(), storeOn(t, func(w http.ResponseWriter, r *http.Request) {
			var input struct{ ConsistentRead bool }
			if err := json.NewDecoder(r.Body).Decode(&input); err != nil || !input.ConsistentRead || operation(r) != op {
				t.Errorf("got %s with %+v (%v), want a consistent %s", operation(r), input, err, op)
			}
			reply(200, "{}")(w, r)
		}))
		if err != nil {
			t.Error(err)
		}
	}
}
