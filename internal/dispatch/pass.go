package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/names"
	"indexgate/internal/policy"
	"indexgate/internal/rules"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/waitlist"
)

const (
	// maxRounds bounds how often a pass chooses again, because some that it chose proved busy or gone.
	maxRounds = 16
	// measuredPerTick bounds how many unknown full passes a tick prices, beyond those that it starts.
	measuredPerTick = 20
)

// Decision chooses among the candidates. It is called on a copy of the service's record, to learn which
// indexers to inspect, and again within the write that grants their runs.
type Decision func(s *state.Service, now time.Time, line []policy.Candidate) ([]policy.Start, error)

// Pass is one round of following and starting runs, by the short path or by a tick.
type Pass struct {
	*Dispatcher
	waitlist.View
	// Azure ends the pass's requests to the search service.
	Azure context.Context
	Items []Item
	// BudgetRead means that the pass has read the budget itself.
	BudgetRead  bool
	RunsStarted int

	decide Decision
	// ticking means that decide's changes are to be stored even if nothing starts.
	ticking bool
	// reading, if set, is stored with the grants.
	reading *budget.Budget
}

// TickPass begins a tick's pass. The tick gives it the view and the items, and reads the budget when that is due.
func (d *Dispatcher) TickPass(azure context.Context, decide Decision) Pass {
	return Pass{Dispatcher: d, View: d.ViewOf(nil, rules.Set{}), Azure: azure, decide: decide, ticking: true}
}

// Item is a record, and what the pass has found out about it.
type Item struct {
	Record *state.Record
	// status, if set, was read after every trigger in the record had come. Inspected is the record with
	// what that status shows.
	status    *run.Status
	inspected *state.Record
	err       error // of reading the status
	grant     *state.Grant

	shortlisted bool
	// elsewhere means that a short path of this process is at work on it.
	elsewhere bool
}

// ItemOf returns the item with which a tick works on a record. The tick leaves it alone if a short path is at work on it.
func (d *Dispatcher) ItemOf(r *state.Record) Item {
	_, elsewhere := d.starting.Load(r.Indexer)
	return Item{Record: r, elsewhere: elsewhere}
}

// RecordsOf returns the items' records.
func RecordsOf(items []Item) []*state.Record {
	records := make([]*state.Record, len(items))
	for i := range items {
		records[i] = items[i].Record
	}
	return records
}

// Follow looks at the runs in flight that are due, and concludes those that have ended.
func (p *Pass) Follow(ctx context.Context, due func(*state.Record) bool) {
	var followed []*Item
	for i := range p.Items {
		if it := &p.Items[i]; it.Record.InFlight() && !it.elsewhere && due(it.Record) {
			followed = append(followed, it)
		}
	}
	p.Gate.Each(len(followed), func(i int) {
		p.inspect(followed[i])
		p.advance(ctx, followed[i])
	})
	if svc := p.DB.CachedService(); len(followed) > 0 && !p.ticking && svc != nil {
		p.Service = svc // with the readings that the verdicts took
	}
}

// Start asks the policy whom to start, inspects those indexers, reserves the runtime of those that are
// idle, and asks for their runs.
func (p *Pass) Start(ctx context.Context) error {
	var inspected []*Item
	for range maxRounds {
		chosen, err := p.shortlist()
		if err != nil {
			return err
		}
		p.Gate.Each(len(chosen), func(i int) { p.inspect(chosen[i]) })
		inspected = append(inspected, chosen...)
		if !slices.ContainsFunc(chosen, (*Item).needsNoRun) {
			break
		}
	}
	if len(inspected) == 0 && !p.ticking {
		return nil
	}
	if err := p.grant(ctx); err != nil {
		return err
	}
	p.Gate.Each(len(inspected), func(i int) { p.advance(ctx, inspected[i]) })
	return nil
}

// shortlist returns those that the policy would start, and those whose cost must be learned before
// anyone is told that the budget is in their way.
func (p *Pass) shortlist() (chosen []*Item, err error) {
	now := p.Now()
	line, owners := p.lineUp(now)
	if len(line) == 0 || p.Paused || p.ReadError != "" && p.ticking || p.Watch.Last.Exhausted {
		return nil, nil
	}
	add := func(it *Item) {
		if !it.shortlisted {
			it.shortlisted, chosen = true, append(chosen, it)
		}
	}
	starts, err := p.decide(p.Clone(), now, line)
	for _, start := range starts {
		add(owners[start.Index])
	}
	for i, c := range line {
		if waitlist.CostUnknown(owners[i].Record, c) && (c.Awaited || c.Reset && p.ticking && len(chosen) < len(starts)+measuredPerTick) {
			add(owners[i])
		}
	}
	return chosen, err
}

// inspect reads the indexer's status, unless the pass has one.
func (p *Pass) inspect(it *Item) {
	r := it.Record.Clone()
	if it.status == nil {
		status, err := p.ReadStatus(r)
		if it.err = err; err != nil {
			return
		}
		it.status = &status
	}
	r.Learn(*it.status, p.Watch)
	if waiting := r.Triggers.Waiting(); !r.InFlight() && !r.Work.Measured && waiting.Estimate == 0 && p.Budget(p.DailyCap).Limited && r.Costs.PassUnknown(waiting.Reset) {
		azure, cancel := context.WithTimeout(p.Azure, RequestLimit)
		defer cancel()
		r.Costs = p.Gate.MeasureIndex(azure, r.Name(), r.Costs, waiting.Reset)
		r.Work.Measured = azure.Err() == nil
	}
	it.inspected = r
}

// ReadStatus reads an indexer's status. In r, it corrects the case of a name that was taken on trust.
func (p *Pass) ReadStatus(r *state.Record) (run.Status, error) {
	azure, cancel := context.WithTimeout(p.Azure, RequestLimit)
	defer cancel()
	status, err := p.Gate.Search.Status(azure, r.Name())
	if !search.NotFound(err) || !r.Unchecked || r.Spelling != "" {
		return status, err
	}
	fleet, listErr := p.Gate.List(p.Azure)
	if listErr != nil { // not wrapped, since a 404 of the list is no word on the indexer
		return status, errors.New(listErr.Error())
	}
	if matched, _ := names.Match([]string{r.Indexer}, fleet); len(matched) > 0 {
		r.Spelling = matched[0]
		return p.ReadStatus(r)
	}
	return status, err
}

// needsNoRun reports whether inspection has shown that the indexer is gone, busy or already served.
func (it *Item) needsNoRun() bool {
	if it.inspected == nil {
		return search.NotFound(it.err)
	}
	_, busy := it.status.InFlight()
	return busy || it.inspected.Idle() || it.Record.Work.Attempt.ServedBy(*it.status)
}

// lineUp returns the candidates that only the policy holds back, and whose each is.
func (p *Pass) lineUp(now time.Time) (line []policy.Candidate, owners []*Item) {
	for i := range p.Items {
		it := &p.Items[i]
		r := cmp.Or(it.inspected, it.Record)
		if r.InFlight() || !r.Due(p.Ticks, now) || it.err != nil || it.elsewhere || it.needsNoRun() {
			continue
		}
		for _, reset := range [...]bool{false, true} {
			if c, ok := p.Candidate(r, reset, now); ok {
				if _, held := p.Held(r, c, now); !held {
					line, owners = append(line, c), append(owners, it)
				}
			}
		}
	}
	return line, owners
}

// grant decides again, on the latest budget and on what inspection has shown, and reserves the runtime.
func (p *Pass) grant(ctx context.Context) error {
	if !p.ticking {
		if err := p.updateBudget(ctx); err != nil {
			return err
		}
	}
	now := p.Now()
	line, owners := p.lineUp(now)
	var grants map[*Item]*state.Grant
	svc, err := p.DB.UpdateService(ctx, func(s *state.Service) error {
		grants = map[*Item]*state.Grant{}
		if p.reading != nil {
			s.Observe(*p.reading)
		}
		starts, err := p.decide(s, now, line)
		if err != nil {
			return err
		}
		for _, start := range starts {
			// The policy may now choose some that were not inspected. The next tick finds them again.
			if it := owners[start.Index]; it.shortlisted && it.inspected != nil && !s.Paused && !s.Watch.Last.Exhausted {
				grants[it] = book(s, line[start.Index], start, now)
			}
		}
		if len(grants) == 0 && !p.ticking && p.reading == nil {
			return store.ErrUnchanged
		}
		return nil
	})
	if err != nil {
		return err
	}
	for it, g := range grants {
		it.grant = g
	}
	p.Service, p.RunsStarted = svc, len(grants)
	return nil
}

// book reserves the runtime of a run that is really about to start.
func book(s *state.Service, c policy.Candidate, start policy.Start, now time.Time) *state.Grant {
	g := state.Grant{Tick: s.Ticks, At: now, Cost: start.Cost, Guessed: start.Guessed, AtRisk: start.AtRisk, Reset: c.Reset}
	s.Book(g)
	s.Memory = s.Memory.Granted(start, s.Watch.Last.End)
	return &g
}
