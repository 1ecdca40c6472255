//go:build peers

package table_test

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"indexgate/internal/azstorage"
	"indexgate/internal/store"
	"indexgate/internal/store/table"
	"indexgate/internal/testkit/azurite"
	"indexgate/internal/testkit/storetest"
)

func newTable(t *testing.T, account azstorage.Account) (s *table.Store, name string) {
	t.Helper()
	name = "t" + rand.Text()
	s, err := table.Open(t.Context(), account.Tables, name)
	if err != nil {
		t.Fatal(err)
	}
	return s, name
}

func TestOnAzurite(t *testing.T) {
	emulator := azurite.Start(t)
	for name, test := range map[string]func(*testing.T, *azurite.Azurite){
		"conformance":                     conformance,
		"foreign entities":                foreignEntities,
		"a list of several pages":         listsSeveralPages,
		"replicas make the table at once": replicasMakeTheTable,
	} {
		t.Run(name, func(t *testing.T) { test(t, emulator) })
	}
}

func conformance(t *testing.T, emulator *azurite.Azurite) {
	target, err := url.Parse(emulator.TablesURL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	storetest.Run(t, func(t *testing.T) storetest.Subject {
		var armed atomic.Bool
		network := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet && armed.Swap(false) {
				proxy.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler) // The write has applied, and the connection breaks.
			}
			proxy.ServeHTTP(w, r)
		}))
		t.Cleanup(network.Close)
		s, _ := newTable(t, azurite.Open(t, network.URL, emulator.QueuesURL))
		return storetest.Subject{Store: s, LoseReply: func() { armed.Store(true) }}
	})
}

func foreignEntities(t *testing.T, emulator *azurite.Azurite) {
	row := hex.EncodeToString([]byte(storetest.DamagedKey))
	for name, properties := range map[string]string{"no data": `"Note": "hello"`, "a number": `"Data0": 7`, "text": `"Data0": "edited by hand"`} {
		t.Run(name, func(t *testing.T) {
			s, tableName := newTable(t, emulator.Account)
			for _, key := range []string{row, row + "-no-key-of-ours"} {
				entity := fmt.Appendf(nil, `{"PartitionKey": "queue", "RowKey": %q, %s}`, key, properties)
				if _, err := emulator.Tables.NewClient(tableName).AddEntity(t.Context(), entity, nil); err != nil {
					t.Fatal(err)
				}
			}
			storetest.ClearsDamage(t, s)
		})
	}
}

func listsSeveralPages(t *testing.T, emulator *azurite.Azurite) {
	const items = 1005
	s, _ := newTable(t, emulator.Account)
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range items {
		writers.Go(func() error {
			_, err := s.Put(t.Context(), store.Item{Key: fmt.Sprint("indexer/", i)})
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	listed := 0
	if err := s.List(t.Context(), "indexer/", func(store.Item) error { listed++; return nil }); err != nil || listed != items {
		t.Errorf("listed %d of %d items, with error %v", listed, items, err)
	}
}

func replicasMakeTheTable(t *testing.T, emulator *azurite.Azurite) {
	var replicas errgroup.Group
	for range 4 {
		replicas.Go(func() error {
			_, err := table.Open(t.Context(), emulator.Tables, "shared")
			return err
		})
	}
	if err := replicas.Wait(); err != nil {
		t.Error(err)
	}
}
