package gate

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/names"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// Fleet is a snapshot of every indexer of a service, for a report or a plan.
type Fleet struct {
	// Assessment is the rule's answer on starting nothing, with the runs in flight counted.
	Assessment
	Members []Member // by name
	// Median is the fleet's usual cost of a run, or zero if it is unknown.
	Median time.Duration

	// Skillsets and Sources are by name, and empty unless they were asked for and could be read.
	Skillsets map[string]search.Skillset
	Sources   map[string]search.DataSource
	// Each error says why a list is missing.
	SkillsetsErr, SourcesErr, KnowledgeErr error
}

// Member is one indexer of a Fleet.
type Member struct {
	search.Indexer
	// Named means that the request's patterns match it, or that there were none.
	Named bool
	// KnowledgeSource is the one that generated it, if any.
	KnowledgeSource string
	// Err is why its status could not be read. The fields below are then zero.
	Err error

	Broken   bool
	Used     time.Duration // in this window
	Costs    run.Costs
	InFlight bool
	History
}

// FleetRequest says what a snapshot is for.
type FleetRequest struct {
	// Request gives the patterns and the terms of the rule. Its Reset, Estimate and Books play no part.
	Request
	// Definitions asks for the skillsets and data sources too.
	Definitions bool
	// Progress, if set, is told of each status read, one call at a time.
	Progress func(done, total int)
}

// maxFailuresInARow is how many statuses may fail one after another before the rest are not asked for.
const maxFailuresInARow = 2 * DefaultParallel

// Snapshot reads the budget, the lists and each indexer's status. Only the budget and the list of
// indexers must be readable. A pattern that matches nothing is a *names.NotFoundError.
func (g Gate) Snapshot(ctx context.Context, req FleetRequest) (Fleet, error) {
	stats, err := g.Search.Stats(ctx)
	if err != nil {
		return Fleet{}, err
	}
	f, err := g.listFleet(ctx, req)
	if err != nil {
		return Fleet{}, err
	}
	reading := stats.Budget
	seen, overtaken := g.readMembers(ctx, f.Members, reading, req.Progress)
	if overtaken {
		if stats, err = g.Search.Stats(ctx); err != nil {
			return Fleet{}, err
		}
		if !stats.Budget.End.Equal(reading.End) { // some of the statuses are of the old window
			seen, _ = g.readMembers(ctx, f.Members, stats.Budget, req.Progress)
		}
		reading = stats.Budget
	}
	if err := ctx.Err(); err != nil {
		return Fleet{}, fmt.Errorf("read the indexers: %w", err)
	}
	f.Median = seen.peers().Usual
	terms := Request{Reserve: req.Reserve, Cap: req.Cap, Priority: req.Priority}
	f.Assessment = terms.assess(reading, reading.WithUsed(seen.used()), survey{}, seen.peers(), seen.committed(reading, seen.peers(), nil))
	return f, nil
}

// listFleet reads the definitions.
func (g Gate) listFleet(ctx context.Context, req FleetRequest) (Fleet, error) {
	var (
		f         Fleet
		err       error
		indexers  []search.Indexer
		knowledge []search.KnowledgeSource
		skillsets []search.Skillset
		sources   []search.DataSource
	)
	lists := []func(){
		func() { indexers, err = g.Search.Indexers(ctx) },
		func() { knowledge, f.KnowledgeErr = g.Search.KnowledgeSources(ctx) },
	}
	if req.Definitions {
		lists = append(lists,
			func() { skillsets, f.SkillsetsErr = g.Search.Skillsets(ctx) },
			func() { sources, f.SourcesErr = g.Search.DataSources(ctx) })
	}
	g.Each(len(lists), func(i int) { lists[i]() })
	if err != nil {
		return Fleet{}, err
	}
	if search.StatusOf(f.KnowledgeErr) == http.StatusNotFound { // a service without the feature
		f.KnowledgeErr = nil
	}
	f.Skillsets = keyed(skillsets, func(s search.Skillset) string { return s.Name })
	f.Sources = keyed(sources, func(s search.DataSource) string { return s.Name })
	generators := keyed(knowledge, func(s search.KnowledgeSource) string { return s.Indexer })

	slices.SortFunc(indexers, func(a, b search.Indexer) int { return strings.Compare(a.Name, b.Name) })
	f.Members = make([]Member, len(indexers))
	for i, x := range indexers {
		f.Members[i] = Member{Indexer: x, Named: len(req.Patterns) == 0, KnowledgeSource: generators[x.Name].Name}
	}
	all := namesOf(f.Members)
	named, err := names.Match(req.Patterns, all)
	for _, name := range named {
		i, _ := slices.BinarySearch(all, name)
		f.Members[i].Named = true
	}
	return f, err
}

// readMembers fills in each member from its status. It reports whether a status showed that the quota
// was spent or refilled after the reading.
func (g Gate) readMembers(ctx context.Context, members []Member, reading budget.Budget, progress func(done, total int)) (seen survey, overtaken bool) {
	seen.indexers = make([]surveyed, len(members))
	visited := make([]bool, len(members))
	done, failures := 0, 0
	gaveUp := g.Scan(ctx, namesOf(members), func(i int, status run.Status, err error) error {
		m, x := &members[i], &seen.indexers[i]
		m.Err, visited[i] = err, true
		if done++; progress != nil {
			progress(done, len(members))
		}
		if err != nil {
			if failures++; failures >= maxFailuresInARow {
				return fmt.Errorf("not asked for, after %d failures in a row: %w", failures, err)
			}
			return nil
		}
		failures = 0
		x.note(status, reading.Start)
		m.Broken, m.Used, m.Costs, m.InFlight = status.Broken, x.used, x.costs, x.inFlight
		m.History = digest(status, reading.Start)
		if now := status.Runtime; now != nil && now.Limited {
			overtaken = overtaken || now.Exhausted != reading.Exhausted || now.End.After(reading.End)
		}
		return nil
	})
	for i := range members {
		if !visited[i] {
			members[i].Err = gaveUp
		}
	}
	return seen, overtaken
}

func namesOf(members []Member) []string {
	names := make([]string, len(members))
	for i := range members {
		names[i] = members[i].Name
	}
	return names
}

func keyed[Item any](items []Item, key func(Item) string) map[string]Item {
	byKey := make(map[string]Item, len(items))
	for _, item := range items {
		byKey[key(item)] = item
	}
	return byKey
}
