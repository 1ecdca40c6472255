package fleet

import (
	"slices"
	"time"

	"indexgate/internal/budget"
)

// Indexer is the part of an indexer's definition that indexgate uses. It holds no secret.
type Indexer struct {
	Name, DataSource, Skillset string
	Disabled                   bool
	// Schedule is nil if the indexer runs on demand only.
	Schedule *Schedule
	// HasCache says that it has an enrichment cache. Only preview API versions show one.
	HasCache bool
	// PrivateExecution says that it asks for the private execution environment.
	PrivateExecution bool
	// HasHiddenSecrets says that the service withheld part of the definition, so it cannot be written back.
	HasHiddenSecrets bool
	ETag             string
}

// Scheduled reports whether Azure starts the indexer's runs by itself.
func (x Indexer) Scheduled() bool { return x.Schedule != nil && !x.Disabled }

// The service's limits on Schedule.Interval.
const (
	MinInterval = 5 * time.Minute
	MaxInterval = 24 * time.Hour
)

// Schedule is Azure's own timer for an indexer.
type Schedule struct {
	Interval time.Duration
	// Start is when the intervals count from. The zero time, in the year 1, is one that the service uses.
	Start time.Time
}

// Equal reports whether two schedules, either of which may be nil, are the same.
func (s *Schedule) Equal(other *Schedule) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Interval == other.Interval && s.Start.Equal(other.Start)
}

// Phase is how long after a multiple of its interval, counted from 1970, the schedule starts a run.
// For an interval that divides the day, that is the time of the day's first run.
func (s *Schedule) Phase() time.Duration {
	period := max(int64(s.Interval/time.Second), 1)
	return time.Duration((s.Start.Unix()%period+period)%period) * time.Second // time.Sub overflows on the year 1
}

// NextRunAfter is how long after t the schedule next starts a run, as if it had begun before t.
func (s *Schedule) NextRunAfter(t time.Time) time.Duration {
	from := Schedule{s.Interval, t}
	return (s.Phase() - from.Phase() + s.Interval) % s.Interval
}

// RunsADay is the most runs that a schedule with the given interval starts in one day.
func RunsADay(interval time.Duration) int { return int((budget.Window + interval - 1) / interval) }

// DataSource is where an indexer's documents come from. It holds no connection string.
type DataSource struct {
	Name string
	// Type is in lower case: azureblob, adlsgen2, azuresql, cosmosdb, sharepoint and so on.
	Type string
	// Container is the blob container, table or collection.
	Container string
	// Folder is the prefix of the paths that a source of files covers; empty for all, and for other sources.
	Folder string
	// ChangePolicy and DeletionPolicy name the detection policies, such as
	// SoftDeleteColumnDeletionDetectionPolicy. Each is empty if there is none.
	ChangePolicy, DeletionPolicy string
	// UnorderedQuery says that it is a Cosmos DB source whose custom query lacks ORDER BY _ts.
	// A run that is cut short then cannot resume.
	UnorderedQuery bool
}

// HoldsBlobs reports whether the source is a blob container, with or without a hierarchical namespace.
// These are the only sources whose changes reach the function as events.
func (d DataSource) HoldsBlobs() bool { return d.Type == "azureblob" || d.Type == "adlsgen2" }

// LacksChangeTracking reports whether every run reads the whole source. Databases track changes only
// if they have a policy for it, and the other sources always do.
func (d DataSource) LacksChangeTracking() bool {
	return d.ChangePolicy == "" && slices.Contains([]string{"azuresql", "cosmosdb", "mysql"}, d.Type)
}

// Skillset is the enrichment that an indexer applies. It holds no key.
type Skillset struct {
	Name string
	// Skills has the type of each skill without its namespace, such as AzureOpenAIEmbeddingSkill.
	Skills []string
}

// KnowledgeSource may have generated an indexer, which can be run but should not be edited.
type KnowledgeSource struct {
	Name, Kind string
	// Indexer is the generated indexer, or empty for a kind that has none.
	Indexer string
}
