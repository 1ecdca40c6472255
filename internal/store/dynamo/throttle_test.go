package dynamo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/gate"
	"indexgate/internal/store"
	"indexgate/internal/store/dynamo"
	"indexgate/internal/testkit/peers"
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

func TestAGlobOverGrownRecordsOutlastsThrottling(t *testing.T) {
	const grownRecord, requestLimit = 5 << 10, 25 * time.Second
	for _, records := range []int{1000, 3000} {
		synctest.Test(t, func(t *testing.T) {
			table, config := &partitions{units: map[string]int{}}, peers.AWSConfig("https://dynamodb.example")
			config.HTTPClient = table
			s := dynamo.New(config, "the-table")
			ctx, cancel := context.WithTimeout(t.Context(), requestLimit)
			defer cancel()

			var failed atomic.Int64
			gate.Gate{}.Each(records, func(i int) {
				if _, err := s.Put(ctx, store.Item{Key: fmt.Sprint("indexer/", i), Data: make([]byte, grownRecord)}); err != nil {
					failed.Add(1)
				}
			})
			if failed.Load() > 0 || table.throttled == 0 {
				t.Errorf("%d of %d writes failed, and %d tries were throttled", failed.Load(), records, table.throttled)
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
