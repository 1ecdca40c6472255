package api

import (
	"encoding/json"
	"time"
)

// Idle is the State of an indexer with no trigger that is waiting, running or still failed.
const Idle State = "idle"

// Indexer is the reply to GET /indexers/{name}. It says whether the indexer's data is searchable, or when it will be.
type Indexer struct {
	Indexer string `json:"indexer"`
	State   State  `json:"state"` // Idle, Waiting, Running or Failed
	Why     string `json:"why"`
	Hold    Hold   `json:"hold,omitempty"`
	// UpToDate is false while a trigger is waiting, running or still failed, and until a run has succeeded.
	UpToDate bool `json:"upToDate"`
	// UpToDateAsOf is when the last successful run began. What was written before then is searchable.
	UpToDateAsOf   *time.Time `json:"upToDateAsOf"`
	ExpectedDoneAt *time.Time `json:"expectedDoneAt"`
	// UsedSeconds is its runtime today, as of CheckedAt, when its status was last read.
	UsedSeconds int64     `json:"usedSeconds"`
	CheckedAt   time.Time `json:"checkedAt,omitzero"`
	LastRun     *Run      `json:"lastRun"`
	LastSuccess *Run      `json:"lastSuccess"`
	// RecentRuns are those that the function has followed, newest first.
	RecentRuns []Run `json:"recentRuns"`
	// Rules holds the settings that apply to this indexer, under the field names of the rules file.
	Rules json.RawMessage `json:"rules"`
}

// RulesApplied is the reply to PUT /rules.
type RulesApplied struct {
	// Rules is the list that is now in force, as GET /rules gives it.
	Rules json.RawMessage `json:"rules"`
	// Changes has a sentence for each difference from the rules before.
	Changes []string `json:"changes"`
	// Unmatched lists the patterns that match no indexer. If they could not be checked, Unchecked says why.
	Unmatched []string `json:"unmatched"`
	Unchecked string   `json:"unchecked,omitempty"`
}
