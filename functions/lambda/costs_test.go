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

// billed counts the request units that DynamoDB would charge for: a read by the 4 KB, a write by the KB.
type billed struct {
	store.Store
	mu   sync.Mutex
	bill bill
}

type bill struct{ reads, writes, azure, logged float64 }

// size allows for the names of the attributes, and the partition key.
func size(item store.Item) int { return len(item.Key) + len(item.Version) + len(item.Data) + 16 }

func (b *billed) charge(units *float64, bytes, unit int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*units += float64(max(1, (bytes+unit-1)/unit))
}

func (b *billed) Get(ctx context.Context, key string) (store.Item, error) {
	item, err := b.Store.Get(ctx, key)
	b.charge(&b.bill.reads, size(item), 4<<10)
	return item, err
}

func (b *billed) Put(ctx context.Context, item store.Item) (version string, err error) {
	b.charge(&b.bill.writes, size(item), 1<<10)
	return b.Store.Put(ctx, item)
}

func (b *billed) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	bytes := 0
	defer func() { b.charge(&b.bill.reads, bytes, 4<<10) }()
	return b.Store.List(ctx, prefix, func(item store.Item) error {
		bytes += size(item)
		return visit(item)
	})
}

// BenchmarkADay counts what docs/costs.md multiplies by prices: the requests of the third simulated
// day, with triggers spread evenly over the hours and the indexers, each for 5 seconds of work.
func BenchmarkADay(b *testing.B) {
	for _, load := range []struct{ indexers, triggers int }{{3, 0}, {30, 300}, {1000, 3000}} {
		b.Run(fmt.Sprintf("%d-indexers-%d-triggers", load.indexers, load.triggers), func(b *testing.B) {
			var last bill
			for b.Loop() {
				last = billOfADay(b, fleet(load.indexers), load.triggers)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(last.reads, "read-units")
			b.ReportMetric(last.writes, "write-units")
			b.ReportMetric(last.azure, "azure-requests")
			b.ReportMetric(last.logged/(1<<20), "log-MB")
		})
	}
}

func billOfADay(b *testing.B, names []string, triggers int) bill {
	const days, minutes = 3, 24 * 60
	r := newRig(b)
	store := &billed{Store: r.store}
	for _, name := range names {
		r.AddIndexer(searchsim.Indexer{Name: name, Overhead: 10 * time.Second})
	}
	h, sent := newHandler(r.platform, store), 0
	for range days {
		store.bill = bill{azure: -float64(r.Requests().Total())}
		r.log.Reset()
		r.metrics.Reset()
		for minute, first := 1, sent; minute <= minutes; minute++ {
			for ; sent-first < triggers*minute/minutes; sent++ {
				name := names[sent%len(names)]
				r.AddChange(name, 5*time.Second, 1)
				invoke[api.Triggers](b, h, fmt.Appendf(nil, `{"id":"%d","indexers":[%q]}`, sent, name))
			}
			r.clock.Advance(time.Minute)
			invoke[struct{}](b, h, []byte(peers.TickEvent))
		}
		store.bill.azure += float64(r.Requests().Total())
		store.bill.logged = float64(r.log.Len() + r.metrics.Len())
	}
	return store.bill
}
