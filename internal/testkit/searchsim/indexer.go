package searchsim

import (
	"fmt"
	"time"
)

// Indexer describes an indexer. Only Name is required.
type Indexer struct {
	Name string
	// Overhead is what each run spends before it works on changes.
	Overhead time.Duration
	// FullPass and Documents describe what is already indexed. A run after a
	// reset does that again, with every change indexed since.
	FullPass  time.Duration
	Documents int
	// NoChangeTracking makes every run a full pass, with null tracking states.
	NoChangeTracking bool
	// DataSource names one from AddDataSource. By default the indexer gets its own,
	// NAME-datasource: the blob container NAME, or with NoChangeTracking an SQL table.
	DataSource string
	Skillset   string
	Schedule   Schedule
	Disabled   bool
	// Unhealthy makes the top-level status "error".
	Unhealthy bool
	// Fields is a JSON object of further fields for the definition, such as cache or parameters.
	Fields string
}

type indexer struct {
	name             string
	overhead         time.Duration
	noChangeTracking bool
	unhealthy        bool
	disabled         bool
	schedule         Schedule
	scheduleVersion  int // events of an older version do nothing

	pending          []*change
	repeats          []*change // for the next run to do first
	indexedWork      time.Duration
	indexedDocuments int
	wasReset         bool
	highWaterMark    int
	trackingState    string

	current  *run // accepted, queued or in flight
	last     *run // the newest that has begun
	runAgain bool
	script   []Outcome
	history  []*run // oldest first
	meter    meter
}

// AddIndexer creates an indexer, in place of any of that name. It starts no run.
func (s *Service) AddIndexer(spec Indexer) {
	s.lock()
	defer s.mu.Unlock()
	s.addIndexer(spec)
}

func (s *Service) addIndexer(spec Indexer) {
	s.delete(Indexers, spec.Name)
	if spec.DataSource == "" {
		source := DataSource{Name: spec.Name + "-datasource", Container: spec.Name}
		if spec.NoChangeTracking {
			source.Type, source.NoChangeTracking = "azuresql", true
		}
		s.store(DataSources, source.definition())
		spec.DataSource = source.Name
	}
	ix := &indexer{
		name: spec.Name, overhead: spec.Overhead, noChangeTracking: spec.NoChangeTracking,
		unhealthy: spec.Unhealthy, indexedWork: spec.FullPass, indexedDocuments: spec.Documents,
	}
	s.indexers[ix.name] = ix
	s.mustDefine(ix, object{
		"name": spec.Name, "description": nil, "dataSourceName": spec.DataSource,
		"skillsetName": orNull(spec.Skillset), "targetIndexName": spec.Name + "-index",
		"disabled": orNull(spec.Disabled), "schedule": spec.Schedule.definition(),
		"parameters": nil, "fieldMappings": []any{}, "outputFieldMappings": []any{},
	}.with(spec.Fields))
}

// DeleteIndexer removes the indexer, if it exists, and ends its run.
func (s *Service) DeleteIndexer(name string) { s.Delete(Indexers, name) }

// SetDisabled edits the definition as its owner would, which changes its etag.
// A run that was already accepted goes on.
func (s *Service) SetDisabled(name string, disabled bool) { s.edit(name, "disabled", disabled) }

// SetSchedule edits the definition as its owner would. The zero Schedule removes it.
func (s *Service) SetSchedule(name string, schedule Schedule) {
	s.edit(name, "schedule", schedule.definition())
}

func (s *Service) edit(name, field string, value any) {
	s.lock()
	defer s.mu.Unlock()
	ix := s.mustFind(name)
	fields := s.collections[Indexers].byName[name].fields
	fields[field] = value
	s.mustDefine(ix, fields)
}

// define stores an indexer's definition and acts on it, or leaves all as it was.
func (s *Service) define(ix *indexer, fields object) error {
	schedule, err := parseSchedule(fields["schedule"])
	if err != nil {
		return err
	}
	fields["schedule"] = schedule.definition()
	ix.disabled = fields["disabled"] == true
	s.setSchedule(ix, schedule)
	s.store(Indexers, fields)
	return nil
}

func (s *Service) mustDefine(ix *indexer, fields object) {
	if err := s.define(ix, fields); err != nil {
		panic(fmt.Sprintf("searchsim: indexer %q: %v", ix.name, err))
	}
}

func (s *Service) mustFind(name string) *indexer {
	ix := s.indexers[name]
	if ix == nil {
		panic(fmt.Sprintf("searchsim: no indexer is named %q", name))
	}
	return ix
}

func (s *Service) retire(ix *indexer) {
	delete(s.indexers, ix.name)
	ix.disabled = true // so that nothing starts it again
	s.setSchedule(ix, Schedule{})
	if r := ix.current; r != nil && r.Status == StatusInProgress && r.Ending == InFlight {
		s.end(r, Deleted)
	}
	ix.current = nil
}

// remember adds a history entry, and frees the encoding of the one that it pushes out of sight.
func (ix *indexer) remember(r *run) {
	ix.history = append(ix.history, r)
	if older := len(ix.history) - 1 - historyLength; older >= 0 {
		ix.history[older].encoded = nil
	}
}

// orNull is v, or JSON's null for its zero value.
func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}
