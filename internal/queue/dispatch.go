package queue

import (
	"context"
	"net/http"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/store"
)

const (
	// requestLimit is the longest that one indexer, or one list, may keep the others waiting.
	requestLimit = 10 * time.Second
	// listLimit is for a chore that reads the fleet, after the tick's runs have started. It is less than
	// the client's limit on one request, so that a hang always ends in the same way.
	listLimit = 25 * time.Second
)

// dispatch is one pass over some records, by the short path or by a tick.
type dispatch struct {
	*Queue
	// azure ends the requests to the search service. The store has longer, to record what came of them.
	azure context.Context
	svc   *service
	looks []look
	// decide chooses among the candidates. It is called once on a copy of the service's record, to learn
	// which indexers to inspect, and again within the write that grants their runs.
	decide func(s *service, now time.Time, line []policy.Candidate) ([]policy.Start, error)
	// ticking means that decide's changes are to be stored even if nothing starts.
	ticking bool
	read    bool // the budget was read in this pass
	// reading, if set, is stored with the grants.
	reading *budget.Budget
	started int
}

// look is a record, and what this pass has found out about it.
type look struct {
	record *record
	// status, if set, was read after every trigger in the record had come.
	status *run.Status
	err    error // of reading the status
	grant  *grant
	listed bool // for inspection
	// spared means that a short path of this process is at work on it.
	spared bool
}

// follow looks at the runs in flight that are due, and settles those that have ended.
func (d *dispatch) follow(ctx context.Context, due func(*record) bool) {
	var followed []*look
	for i := range d.looks {
		if l := &d.looks[i]; l.record.Work.Attempt.InFlight() && !l.spared && due(l.record) {
			followed = append(followed, l)
		}
	}
	d.Gate.Each(len(followed), func(i int) { d.turn(ctx, followed[i]) })
}

// start asks the policy whom to start, inspects those indexers, reserves the seconds of those that are
// idle in one conditional write, and asks for their runs.
func (d *dispatch) start(ctx context.Context) error {
	inspected, err := d.shortlist()
	if err != nil || len(inspected) == 0 && !d.ticking {
		return err
	}
	d.Gate.Each(len(inspected), func(i int) { d.inspect(inspected[i]) })
	if err := d.grant(ctx, inspected); err != nil {
		return err
	}
	d.Gate.Each(len(inspected), func(i int) { d.turn(ctx, inspected[i]) })
	return nil
}

// shortlist returns those that the policy would start, and those whose cost must be learned before
// someone who waits is told that the budget is in the way.
func (d *dispatch) shortlist() ([]*look, error) {
	now := d.now()
	line, owners := d.lineUp(now)
	if len(line) == 0 || d.svc.Paused || d.svc.Trouble != "" && d.ticking || d.svc.Watch.Last.Exhausted {
		return nil, nil
	}
	starts, err := d.decide(d.svc.Clone(), now, line)
	var list []*look
	add := func(l *look) {
		if !l.listed {
			l.listed, list = true, append(list, l)
		}
	}
	for _, start := range starts {
		add(owners[start.Index])
	}
	for i, c := range line {
		if c.Awaited && !owners[i].record.Inspected {
			add(owners[i])
		}
	}
	return list, err
}

func (d *dispatch) inspect(l *look) {
	if l.status != nil {
		return
	}
	azure, cancel := context.WithTimeout(d.azure, requestLimit)
	defer cancel()
	status, err := d.Gate.Search.Status(azure, l.record.Indexer)
	if l.err = err; err == nil {
		l.status = &status
	}
}

// grant decides again, on the latest budget and on what inspection has shown.
func (d *dispatch) grant(ctx context.Context, inspected []*look) error {
	if !d.ticking {
		if err := d.update(ctx); err != nil {
			return err
		}
	}
	now := d.now()
	line, owners := d.lineUp(now)
	var grants map[*look]*grant
	svc, err := d.service.Update(ctx, "", func(s *service) error {
		grants = map[*look]*grant{}
		if d.reading != nil {
			s.observe(*d.reading)
		}
		starts, err := d.decide(s, now, line)
		if err != nil {
			return err
		}
		for _, start := range starts {
			// The policy may now choose some that were not inspected. The next tick finds them again.
			if l := owners[start.Index]; l.listed && l.status != nil && !s.Paused && !s.Watch.Last.Exhausted {
				grants[l] = &grant{Tick: s.Tick, At: now, Cost: start.Cost, Reset: line[start.Index].Reset}
				s.book(grants[l])
			}
		}
		if len(grants) == 0 && !d.ticking && d.reading == nil {
			return store.ErrUnchanged
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, l := range inspected {
		l.grant = grants[l]
	}
	d.svc, d.started = svc, len(grants)
	return nil
}

// lineUp returns the candidates of the records that could start now, and whose each is.
func (d *dispatch) lineUp(now time.Time) (line []policy.Candidate, owners []*look) {
	for i := range d.looks {
		l := &d.looks[i]
		r := l.record
		if r.Work.Attempt.InFlight() || r.Work.NextLook > d.svc.Tick || l.err != nil || l.spared || r.waiting() == 0 {
			continue
		}
		costs := r.Costs
		if l.status != nil {
			if _, busy := l.status.InFlight(); busy || r.caughtUp(*l.status, d.svc.Watch) && r.waiting() == r.waitingIn(sweptLane) {
				continue
			}
			costs = costs.Learn(l.status.Entries)
		}
		for _, reset := range [...]bool{false, true} {
			if c, ok := r.candidate(reset, now); ok {
				c.Costs = costs
				line, owners = append(line, c), append(owners, l)
			}
		}
	}
	return line, owners
}

// deleted reports whether reading the status showed that the indexer is gone.
func (l *look) deleted() bool { return search.StatusOf(l.err) == http.StatusNotFound }
