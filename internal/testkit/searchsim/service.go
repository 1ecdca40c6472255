package searchsim

import (
	"container/heap"
	"sync"
	"time"
)

// Service is one simulated search service. Make it with [New].
type Service struct {
	cfg Config

	mu     sync.Mutex
	now    time.Time // all that fell due by now has been played
	events eventHeap
	budget budget

	collections map[Collection]*collection
	indexers    map[string]*indexer
	etags       int
	changes     []*change
	runs        []*run
	resets      map[string][]time.Time
	inFlight    []*run // in the order they began
	queued      []*run // waiting for one of Config.MaxConcurrent places

	requests      Counts
	lastRequestID int
	faults        []*Fault
	intercept     func(Request) *Fault
	recentStats   []time.Time
}

// New returns a service with no indexers and a full budget.
func New(cfg Config) *Service {
	cfg = cfg.withDefaults()
	s := &Service{
		cfg:         cfg,
		now:         cfg.Now().UTC(),
		collections: newCollections(),
		indexers:    map[string]*indexer{},
		resets:      map[string][]time.Time{},
		requests:    Counts{},
	}
	s.budget.quota = cfg.Quota
	s.openWindow(s.now.Truncate(day))
	return s
}

// lock takes the lock and catches up with the clock.
func (s *Service) lock() {
	until := s.cfg.Now().UTC()
	s.mu.Lock()
	if until.Before(s.now) {
		until = s.now
	}
	for s.playNext(until) {
	}
	s.now = until
}

// playNext plays the earliest thing that is due by until, if there is one. The
// end of the budget moves with every run, so it is computed and not on the heap.
func (s *Service) playNext(until time.Time) bool {
	next := s.events.items[0] // never empty: a refill is always ahead
	if at, ok := s.runsOutAt(); ok && !at.After(next.at) && !at.After(until) {
		s.now = at
		s.runOut()
		return true
	}
	if next.at.After(until) {
		return false
	}
	heap.Pop(&s.events)
	s.now = next.at
	next.play()
	return true
}

// phase orders the events of one instant.
type phase int

const (
	phaseEnd phase = iota
	phaseRefill
	phaseCut
	phaseBegin
)

type event struct {
	at    time.Time
	phase phase
	order int
	play  func()
}

func (s *Service) at(t time.Time, p phase, play func()) {
	s.events.pushed++
	heap.Push(&s.events, &event{at: t, phase: p, order: s.events.pushed, play: play})
}

type eventHeap struct {
	items  []*event
	pushed int
}

func (h *eventHeap) Len() int      { return len(h.items) }
func (h *eventHeap) Swap(i, j int) { h.items[i], h.items[j] = h.items[j], h.items[i] }
func (h *eventHeap) Push(e any)    { h.items = append(h.items, e.(*event)) }

func (h *eventHeap) Pop() any {
	last := h.items[len(h.items)-1]
	h.items = h.items[:len(h.items)-1]
	return last
}

func (h *eventHeap) Less(i, j int) bool {
	a, b := h.items[i], h.items[j]
	switch {
	case !a.at.Equal(b.at):
		return a.at.Before(b.at)
	case a.phase != b.phase:
		return a.phase < b.phase
	}
	return a.order < b.order
}
