package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
	"indexgate/internal/names"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// FleetRequest says what a snapshot is for.
type FleetRequest struct {
	// Request gives the patterns, the reserve, the cap and the priority. Its Reset, Estimate and KnownState are ignored.
	Request
	// Skillsets asks for each indexer's skills too.
	Skillsets bool
	// Progress, if set, is called after each status is read, one call at a time.
	Progress func(done, total int)
}

// maxFailuresInARow is how many requests may fail one after another before the rest are not made.
const maxFailuresInARow = 2 * DefaultParallel

// Snapshot reads the budget, the lists and each indexer's status. Only the budget and the list of
// indexers must be readable. A pattern that matches nothing is a *names.NotFoundError.
func (g Gate) Snapshot(ctx context.Context, req FleetRequest) (fleet.Snapshot, error) {
	stats, err := g.Search.Stats(ctx)
	if err != nil {
		return fleet.Snapshot{}, err
	}
	f, err := g.readDefinitions(ctx, req)
	if err != nil {
		return fleet.Snapshot{}, err
	}
	f.Reading = stats.Budget
	seen, outdated := g.readStatuses(ctx, f.Members, f.Reading, req.Progress)
	if outdated {
		if stats, err = g.Search.Stats(ctx); err != nil {
			return fleet.Snapshot{}, err
		}
		if !stats.Budget.End.Equal(f.Reading.End) { // some of the statuses are of the old window
			seen, _ = g.readStatuses(ctx, f.Members, stats.Budget, req.Progress)
		}
		f.Reading = stats.Budget
	}
	if err := ctx.Err(); err != nil {
		return fleet.Snapshot{}, fmt.Errorf("read the indexers: %w", err)
	}
	f.Peers, f.Spent = seen.peers(), fleet.WhenSpent(f.Reading, f.Members)
	terms := Request{Reserve: req.Reserve, Cap: req.Cap, Priority: req.Priority}
	f.Decision = terms.assess(f.Reading, f.Reading.WithUsed(seen.used()), survey{}, f.Peers, seen.committed(f.Reading, f.Peers, nil)).Decision
	return f, nil
}

// readDefinitions returns a snapshot that has its members, but nothing from their statuses.
func (g Gate) readDefinitions(ctx context.Context, req FleetRequest) (fleet.Snapshot, error) {
	var (
		f         = fleet.Snapshot{ShowsCaches: g.Search.ShowsCaches()}
		err       error
		indexers  []fleet.Indexer
		knowledge []fleet.KnowledgeSource
		skillsets []fleet.Skillset
		sources   []fleet.DataSource
	)
	lists := []func(){
		func() { indexers, err = g.Search.Indexers(ctx) },
		func() { knowledge, f.KnowledgeErr = g.Search.KnowledgeSources(ctx) },
		func() { sources, f.SourcesErr = g.Search.DataSources(ctx) },
	}
	if req.Skillsets {
		lists = append(lists, func() { skillsets, f.SkillsetsErr = g.Search.Skillsets(ctx) })
	}
	g.Each(len(lists), func(i int) { lists[i]() })
	if err != nil {
		return f, err
	}
	if search.NotFound(f.KnowledgeErr) { // a service without the feature
		f.KnowledgeErr = nil
	}
	skillsetNamed := keyed(skillsets, func(s fleet.Skillset) string { return s.Name })
	sourceNamed := keyed(sources, func(s fleet.DataSource) string { return s.Name })
	generatorOf := keyed(knowledge, func(s fleet.KnowledgeSource) string { return s.Indexer })

	slices.SortFunc(indexers, func(a, b fleet.Indexer) int { return strings.Compare(a.Name, b.Name) })
	f.Members = make([]fleet.Member, len(indexers))
	for i, x := range indexers {
		f.Members[i] = fleet.Member{
			Indexer: x, Named: len(req.Patterns) == 0,
			Source: sourceNamed[x.DataSource], Skills: skillsetNamed[x.Skillset].Skills, KnowledgeSource: generatorOf[x.Name].Name,
		}
	}
	all := namesOf(f.Members)
	named, err := names.Match(req.Patterns, all)
	for _, name := range named {
		i, _ := slices.BinarySearch(all, name)
		f.Members[i].Named = true
	}
	return f, err
}

// readStatuses fills in each member from its status. It reports whether a status showed that the quota
// was spent or refilled after the reading.
func (g Gate) readStatuses(ctx context.Context, members []fleet.Member, reading budget.Budget, progress func(done, total int)) (seen survey, outdated bool) {
	seen.indexers = make([]indexerFacts, len(members))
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
		x.addStatus(status, reading.Start)
		m.Broken, m.Used, m.Costs, m.InFlight = status.Broken, x.used, x.costs, x.inFlight
		m.History = fleet.NewHistory(status, reading.Start)
		if now := status.Runtime; now != nil && now.Limited {
			outdated = outdated || now.Exhausted != reading.Exhausted || now.End.After(reading.End)
		}
		return nil
	})
	for i := range members {
		if !visited[i] {
			members[i].Err = gaveUp
		}
	}
	return seen, outdated
}

func namesOf(members []fleet.Member) []string {
	all := make([]string, len(members))
	for i := range members {
		all[i] = members[i].Name
	}
	return all
}

func keyed[Item any](items []Item, key func(Item) string) map[string]Item {
	byKey := make(map[string]Item, len(items))
	for _, item := range items {
		byKey[key(item)] = item
	}
	return byKey
}
