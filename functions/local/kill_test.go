package main

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/searchsim"
)

const lives = 12

// order is a request that its sender repeats, under one key, until it is accepted.
type order struct {
	api.TriggerRequest
	key    string
	change searchsim.ChangeID
}

// survivesKills gives each life of the process a reset and some plain triggers, and ends it at a seeded moment.
func survivesKills(t *testing.T, binary string, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	s := newSite(t, binary, searchsim.Config{StartDelay: 5 * time.Millisecond})
	var unsent, accepted []order
	var ids []string
	send := func(p *process) {
		for len(unsent) > 0 {
			triggers, err := p.Submit(s.ctx, unsent[0].TriggerRequest, unsent[0].key)
			if api.StatusOf(err) != 0 {
				t.Fatal(err)
			} else if err != nil {
				return
			}
			ids, accepted, unsent = append(ids, triggers[0].ID), append(accepted, unsent[0]), unsent[1:]
		}
	}

	name := func(life int) string { return fmt.Sprint("tenant-", life) }
	for life := range lives {
		s.sim.AddIndexer(searchsim.Indexer{Name: name(life), Overhead: 10 * time.Millisecond})
		for i, indexer := range []string{name(life), name(random.IntN(life + 1)), name(life)} {
			unsent = append(unsent, order{
				api.TriggerRequest{Indexers: []string{indexer}, Reset: i == 0, Awaited: true},
				fmt.Sprint(life, "-", i), s.sim.AddChange(indexer, time.Millisecond, 1),
			})
		}
		p := s.start()
		timer := s.doom(p, random)
		send(p)
		<-p.exited
		timer.Stop()
	}

	s.sim.Intercept(nil)
	p := s.start()
	if send(p); len(unsent) > 0 {
		t.Fatalf("%d triggers were never accepted", len(unsent))
	}
	s.awaitSuccess(p, ids...)
	for _, o := range accepted {
		if _, ok := s.sim.Searchable(o.change); !ok {
			t.Errorf("trigger %s succeeded, but its change was not indexed", o.key)
		}
	}
	for life := range lives {
		if resets := s.sim.Resets(name(life)); len(resets) != 1 {
			t.Errorf("%s was reset at %v", name(life), resets)
		}
	}
}

// doom kills the process at some moment, or as some request of its reaches the service. That request
// may take effect or not, and its reply is never read.
func (s *site) doom(p *process, random *rand.Rand) *time.Timer {
	kind := []searchsim.Kind{"", searchsim.KindReset, searchsim.KindRun, searchsim.KindStatus}[random.IntN(4)]
	nth, lost := int64(1+random.IntN(2)), random.IntN(3) == 0
	var seen atomic.Int64
	s.sim.Intercept(func(r searchsim.Request) *searchsim.Fault {
		if r.Kind != kind || seen.Add(1) != nth {
			return nil
		}
		p.kill()
		return &searchsim.Fault{Drop: true, After: !lost}
	})
	if kind != "" {
		return time.AfterFunc(time.Second/2, p.kill) // should that request never come
	}
	return time.AfterFunc(time.Duration(random.IntN(100_000))*time.Microsecond, p.kill)
}
