package table_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"indexgate/internal/store"
	"indexgate/internal/store/table"
	"indexgate/internal/testkit/azurite"
)

// storeOn opens a table that exists, and hands every later request to the handler.
func storeOn(t *testing.T, service http.HandlerFunc) store.Store {
	t.Helper()
	var opened atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if opened.Swap(true) {
			service(w, r)
		} else {
			succeed(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s, err := table.Open(t.Context(), azurite.Open(t, server.URL, server.URL).Tables, "thetable")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func succeed(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprint(w, "{}")
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

// refuse answers as the table service does, with the code in the body.
func refuse(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"odata.error": {"code": %q, "message": {"value": "a long text\nof several lines"}}}`, code)
	}
}

var calls = map[string]func(context.Context, store.Store) error{
	"get": func(ctx context.Context, s store.Store) error {
		_, err := s.Get(ctx, "service")
		return err
	},
	"list": func(ctx context.Context, s store.Store) error {
		return s.List(ctx, "indexer/", func(store.Item) error { return nil })
	},
	"put": func(ctx context.Context, s store.Store) error {
		_, err := s.Put(ctx, store.Item{Key: "service", Version: "v1"})
		return err
	},
	"delete": func(ctx context.Context, s store.Store) error { return s.Delete(ctx, "service", "v1") },
}

func TestAWriteIsResentOnlyAfterThrottling(t *testing.T) {
	for name, failure := range map[string]struct {
		reply         http.HandlerFunc
		reads, writes bool // whether they are sent again
		says          string
	}{
		"throttled":         {refuse(503, "ServerBusy"), true, true, ""},
		"timed out":         {refuse(500, "OperationTimedOut"), true, false, "OperationTimedOut"},
		"broken connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true, false, "thetable"},
		"no table":          {refuse(404, "TableNotFound"), false, false, "table thetable: HTTP 404 Not Found TableNotFound"},
		"no role":           {refuse(403, "AuthorizationPermissionMismatch"), false, false, table.Role},
	} {
		for op, resent := range map[string]bool{"get": failure.reads, "list": failure.reads, "put": failure.writes, "delete": failure.writes} {
			t.Run(name+"/"+op, func(t *testing.T) {
				var requests atomic.Int32
				err := calls[op](t.Context(), storeOn(t, func(w http.ResponseWriter, r *http.Request) {
					if requests.Add(1) == 1 {
						failure.reply(w, r)
					} else {
						succeed(w, r)
					}
				}))
				if resent != (requests.Load() == 2) || resent != (err == nil) {
					t.Fatalf("%d requests and error %v; want it resent: %t", requests.Load(), err, resent)
				}
				if err != nil && (errors.Is(err, store.ErrConflict) || !strings.Contains(err.Error(), failure.says) || strings.Contains(err.Error(), "\n")) {
					t.Errorf("got %q, want one line with %q", err, failure.says)
				}
			})
		}
	}
}

// Azurite takes larger properties than Azure does, so only the request can show this.
func TestNoPropertyPassesAzuresLimit(t *testing.T) {
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		var entity struct{ Data0, Data1, Data2 []byte }
		if err := json.NewDecoder(r.Body).Decode(&entity); err != nil || len(entity.Data0) != 64<<10 || len(entity.Data1) != 64<<10 || len(entity.Data2) != 1 {
			t.Errorf("the properties have %d, %d and %d bytes; error: %v", len(entity.Data0), len(entity.Data1), len(entity.Data2), err)
		}
		succeed(w, r)
	})
	if _, err := s.Put(t.Context(), store.Item{Key: "routes", Data: make([]byte, 128<<10+1)}); err != nil {
		t.Error(err)
	}
}
