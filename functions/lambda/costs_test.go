package main

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/store"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// bill is what one day is charged for.
type bill struct {
	// DynamoDB charges a read by the 4 KB, and a write by the KB.
	readUnits, writeUnits float64
	// Table Storage charges by the request, and lists 1,000 items in one.
	reads, writes, listPages float64

	wakes, azure, logged float64
}

// billed counts what the store is asked.
type billed struct {
	store.Store
	mu   sync.Mutex
	bill bill
}

// size allows for the names of the attributes, and the partition key.
func size(item store.Item) int { return len(item.Key) + len(item.Version) + len(item.Data) + 16 }

func (b *billed) charge(units *float64, amount, unit int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*units += float64(max(1, (amount+unit-1)/unit))
}

func (b *billed) Get(ctx context.Context, key string) (store.Item, error) {
	item, err := b.Store.Get(ctx, key)
	b.charge(&b.bill.readUnits, size(item), 4<<10)
	b.charge(&b.bill.reads, 1, 1)
	return item, err
}

func (b *billed) Put(ctx context.Context, item store.Item) (version string, err error) {
	b.charge(&b.bill.writeUnits, size(item), 1<<10)
	b.charge(&b.bill.writes, 1, 1)
	return b.Store.Put(ctx, item)
}

func (b *billed) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	items, bytes := 0, 0
	defer func() {
		b.charge(&b.bill.readUnits, bytes, 4<<10)
		b.charge(&b.bill.listPages, items, 1000)
	}()
	return b.Store.List(ctx, prefix, func(item store.Item) error {
		items, bytes = items+1, bytes+size(item)
		return visit(item)
	})
}

// BenchmarkADay counts what the monthly costs are worked out from: the requests of one simulated day
// with the default settings, and triggers spread evenly over the hours and the indexers, each for 5
// seconds of work. Records grow with use, so it is the first day on which the store no longer grows.
func BenchmarkADay(b *testing.B) {
	for _, load := range []struct{ indexers, triggers int }{{3, 0}, {30, 300}, {1000, 3000}} {
		b.Run(fmt.Sprintf("%d-indexers-%d-triggers", load.indexers, load.triggers), func(b *testing.B) {
			for b.Loop() {
				w := newWorkload(b, fleet(load.indexers), load.triggers)
				last, stored, days := bill{}, 0, 0
				for grew := true; grew || days < 3; days++ {
					before := stored
					last, stored = w.playDay(), w.storedBytes()
					grew = stored > before+before/100
				}
				b.ReportMetric(0, "ns/op")
				for unit, value := range map[string]float64{
					"day": float64(days), "stored-KB": float64(stored) / 1000, "read-units": last.readUnits, "write-units": last.writeUnits,
					"reads": last.reads, "writes": last.writes, "list-pages": last.listPages,
					"wakes": last.wakes, "azure-requests": last.azure, "log-MB": last.logged / (1 << 20),
				} {
					b.ReportMetric(value, unit)
				}
			}
		})
	}
}

// workload plays the Lambda's triggers, ticks and wake queue, second by second.
type workload struct {
	*rig
	b            *testing.B
	function     *handler
	billed       *billed
	names        []string
	perDay, sent int
	// delayed has the messages that SQS will deliver, by the second.
	delayed map[int64][]string
}

func newWorkload(b *testing.B, names []string, perDay int) *workload {
	r := newRig(b)
	r.withWakeQueue()
	delete(r.env, "INDEXGATE_SETTLE")
	for _, name := range names {
		r.AddIndexer(searchsim.Indexer{Name: name, Overhead: 10 * time.Second})
	}
	billed := &billed{Store: r.store}
	return &workload{rig: r, b: b, function: newHandler(r.platform, billed), billed: billed, names: names, perDay: perDay, delayed: map[int64][]string{}}
}

func (w *workload) playDay() bill {
	const seconds = 24 * 60 * 60
	w.billed.bill = bill{azure: -float64(w.Requests().Total())}
	w.log.Reset()
	w.metrics.Reset()
	for second, first := 1, w.sent; second <= seconds; second++ {
		w.clock.Advance(time.Second)
		now := w.clock.Now().Unix()
		for ; w.sent-first < w.perDay*second/seconds; w.sent++ {
			name := w.names[w.sent%len(w.names)]
			w.AddChange(name, 5*time.Second, 1)
			invoke[api.Triggers](w.b, w.function, fmt.Appendf(nil, `{"id":"%d","indexers":[%q]}`, w.sent, name))
		}
		for _, body := range w.delayed[now] {
			invoke[struct{}](w.b, w.function, sqsEvent(body))
			w.billed.bill.wakes++
		}
		delete(w.delayed, now)
		if second%60 == 0 {
			invoke[struct{}](w.b, w.function, []byte(peers.TickEvent))
		}
		for _, alarm := range w.alarms {
			due := w.clock.Now().Unix() + int64(max(alarm.DelaySeconds, 1))
			w.delayed[due] = append(w.delayed[due], alarm.MessageBody)
		}
		w.alarms = nil
	}
	w.billed.bill.azure += float64(w.Requests().Total())
	w.billed.bill.logged = float64(w.log.Len() + w.metrics.Len())
	return w.billed.bill
}

func (w *workload) storedBytes() (bytes int) {
	if err := w.store.List(w.b.Context(), "", func(item store.Item) error { bytes += size(item); return nil }); err != nil {
		w.b.Fatal(err)
	}
	return bytes
}
