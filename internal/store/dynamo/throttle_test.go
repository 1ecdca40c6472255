package dynamo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/store"
	"indexgate/internal/store/dynamo"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// partitions plays DynamoDB's limit of 1,000 write units, of a kilobyte each, a second for each
// partition key. It grants no burst capacity, since AWS does not promise any.
type partitions struct {
	mu        sync.Mutex
	units     map[string]int // by partition and second
	throttled int
}

func (p *partitions) Do(req *http.Request) (*http.Response, error) {
	var input struct {
		Item struct {
			PK   struct{ S string }
			Data struct{ B []byte }
		}
	}
	if err := json.NewDecoder(req.Body).Decode(&input); err != nil {
		return nil, err
	}
	time.Sleep(5 * time.Millisecond) // This is the latency, on the test's own clock.
	p.mu.Lock()
	defer p.mu.Unlock()
	response := httptest.NewRecorder()
	slot, cost := fmt.Sprint(input.Item.PK.S, time.Now().Unix()), len(input.Item.Data.B)/1024+1
	if p.units[slot]+cost > 1000 {
		p.throttled++
		refuse(400, "ThrottlingException")(response, req)
	} else {
		p.units[slot] += cost
		reply(200, "{}")(response, req)
	}
	return response.Result(), nil
}

const grownRecord = 5 << 10

// throttledStore keeps its items in memory, but first takes each write through the real store to the
// partitions, at no less than the size of a grown record.
type throttledStore struct {
	store.Store
	table *dynamo.Store
}

func (s throttledStore) Put(ctx context.Context, item store.Item) (string, error) {
	if _, err := s.table.Put(ctx, store.Item{Key: item.Key, Data: make([]byte, max(len(item.Data), grownRecord))}); err != nil {
		return "", err
	}
	return s.Store.Put(ctx, item)
}

func TestAGlobOverGrownRecordsIsAccepted(t *testing.T) {
	for _, indexers := range []int{1000, 3000} {
		synctest.Test(t, func(t *testing.T) {
			sim := searchsim.New(searchsim.Config{APIKey: "the-key"})
			for i := range indexers {
				sim.AddIndexer(searchsim.Indexer{Name: fmt.Sprint("tenant-", i)})
			}
			env := map[string]string{"AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": "the-key", "INDEXGATE_TOKEN": "the-token"}
			settings, err := function.ReadSettings(func(name string) string { return env[name] })
			if err != nil {
				t.Fatal(err)
			}
			table, config := &partitions{units: map[string]int{}}, peers.AWSConfig("https://dynamodb.example")
			config.HTTPClient = table
			f, err := function.New(settings, function.Options{Store: throttledStore{memstore.New(), dynamo.New(config, "the-table")}, Transport: sim})
			if err != nil {
				t.Fatal(err)
			}

			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/triggers", strings.NewReader(`{"indexers": "tenant-*"}`))
			request.Header.Set("Authorization", "Bearer the-token")
			response := httptest.NewRecorder()
			f.Handler().ServeHTTP(response, request)
			var accepted api.Triggers
			if err := json.Unmarshal(response.Body.Bytes(), &accepted); err != nil || response.Code != http.StatusAccepted || len(accepted.Triggers) != indexers {
				t.Errorf("a glob over %d indexers got %d with %d triggers: %.300s", indexers, response.Code, len(accepted.Triggers), response.Body)
			}
			if table.throttled == 0 {
				t.Errorf("none of %d writes was throttled", indexers)
			}
		})
	}
}

func TestAFailingReadIsGivenUpQuickly(t *testing.T) {
	var requests atomic.Int32
	err := calls["GetItem"](t.Context(), storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		refuse(500, "InternalServerError")(w, r)
	}))
	if err == nil || requests.Load() > 6 {
		t.Errorf("got error %v after %d requests", err, requests.Load())
	}
}
