package fleet

import (
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/text"
)

// Snapshot is every indexer of a service, with the budget at the time.
type Snapshot struct {
	// Decision is the rule's answer on starting nothing, with the runs in flight counted.
	// Its Budget is under any daily cap.
	budget.Decision
	// Reading is the service's own budget.
	Reading budget.Budget
	// Spent is when the quota was spent, if it is.
	Spent   Spent
	Members []Member // by name
	Peers   cost.Peers

	// ShowsCaches is false if the API version leaves out the enrichment caches.
	ShowsCaches bool
	// Each error says why a list could not be read.
	SkillsetsErr, SourcesErr, KnowledgeErr error
}

// Member is one indexer of a Snapshot.
type Member struct {
	Indexer
	// Named means that the request's patterns match it, or that there were none.
	Named bool
	// Source and Skills are zero if their lists were not read.
	Source DataSource
	Skills []string
	// KnowledgeSource is the one that generated the indexer, if any.
	KnowledgeSource string
	// Err is why its status could not be read. The fields below are then zero.
	Err error

	Broken   bool          // its status is "error"
	Used     time.Duration // in this window
	Costs    cost.Model
	InFlight bool
	History
}

// Watch is the evidence by which run.Judge tells whether the quota ended a run.
func (s Snapshot) Watch() budget.Watch {
	return budget.Watch{Last: s.Reading, Lockout: s.Spent.Lockout}
}

// Warnings says what the snapshot lacks, and what follows from that.
func (s Snapshot) Warnings() []string {
	warnings := []string{}
	var unread []error
	for i := range s.Members {
		if err := s.Members[i].Err; err != nil {
			unread = append(unread, err)
		}
	}
	if len(unread) > 0 {
		warnings = append(warnings, fmt.Sprintf("The status of %s could not be read, so any runs there are not counted: %v",
			text.Count(len(unread), "indexer"), unread[0]))
	}
	for _, list := range []struct {
		err  error
		text string
	}{
		{s.SkillsetsErr, "The skillsets could not be read, so there is no advice on skills"},
		{s.SourcesErr, "The data sources could not be read, so their types and policies are unknown"},
		{s.KnowledgeErr, "The knowledge sources could not be read, so generated indexers cannot be told from others"},
	} {
		if list.err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: %v", list.text, list.err))
		}
	}
	return warnings
}
