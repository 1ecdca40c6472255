package replay

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/queue"
	"indexgate/internal/search"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

// Indexgate is the shipped queue and dispatcher with default settings. It sees the service only
// through its REST API.
var Indexgate = Policy{Name: "indexgate", open: func(s *stage) (player, error) { return newShipped(s, 0) }}

type shipped struct {
	*stage
	queue *queue.Queue
}

func newShipped(s *stage, dailyCap time.Duration) (*shipped, error) {
	endpoint, err := search.ParseEndpoint(searchsim.Endpoint)
	if err != nil {
		return nil, err
	}
	client := search.New(search.Config{Endpoint: endpoint, Clock: s.clock, Transport: s.sim})
	return &shipped{s, queue.New(queue.Options{
		Store: memstore.New(), Gate: gate.Gate{Search: client, Parallel: 1}, Clock: s.clock, DailyCap: dailyCap,
		Random: rand.NewPCG(1, 1).Uint64,
	})}, nil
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
	_, err := p.queue.Tick(ctx)
	return err
}
