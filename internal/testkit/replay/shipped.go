package replay

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/queue"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

// Indexgate is the shipped queue and dispatcher with default settings. It sees the service only
// through its REST API.
var Indexgate = Policy{Name: "indexgate", open: func(s *stage) (player, error) {
	p, err := newShipped(s, 0)
	if err == nil {
		p.stopsEarly = true
	}
	return p, err
}}

type shipped struct {
	*stage
	queue *queue.Queue
	// stopsEarly skips the ticks that come once the workload is over and all is searchable, which sets finished.
	stopsEarly, finished bool
}

func newShipped(s *stage, dailyCap time.Duration) (*shipped, error) {
	endpoint, err := search.ParseEndpoint(searchsim.Endpoint)
	if err != nil {
		return nil, err
	}
	client := search.New(search.Config{Endpoint: endpoint, Clock: s.clock, Transport: s.sim})
	p := &shipped{stage: s}
	p.queue = queue.New(queue.Options{
		Store: memstore.New(), Gate: gate.Gate{Search: client, Parallel: 1}, Clock: s.clock, DailyCap: dailyCap,
		Settle: run.DefaultSettle, Alarm: p.setAlarm, Random: rand.NewPCG(1, 1).Uint64,
	})
	return p, nil
}

func (p *shipped) setAlarm(_ context.Context, after time.Duration, indexers []string) error {
	p.after(after, func(ctx context.Context) error { return p.queue.Wake(ctx, indexers) })
	return nil
}

func (p *shipped) trigger(ctx context.Context, indexer int, urgent bool) error {
	request := queue.Request{Patterns: []string{p.name(indexer)}}
	if urgent {
		request.Priority = new(budget.Urgent)
	}
	if _, err := p.queue.Submit(ctx, request); err != nil {
		return fmt.Errorf("trigger %s: %w", p.name(indexer), err)
	}
	return nil
}

func (*shipped) period() time.Duration { return tick }

func (p *shipped) tick(ctx context.Context) error {
	if p.finished {
		return nil
	}
	report, err := p.queue.Tick(ctx)
	p.finished = p.stopsEarly && p.elapsed() > p.workload.length() && !report.Skipped && report.WaitingTriggers == 0 && p.allIdle()
	return err
}

func (p *shipped) allIdle() bool {
	return !slices.ContainsFunc(p.workload.Indexers, func(ix Indexer) bool { return p.sim.Busy(ix.Name) || p.sim.Pending(ix.Name) > 0 })
}
