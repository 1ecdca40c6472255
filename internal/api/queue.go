package api

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/health"
)

// Budget is the reply to GET /budget.
type Budget struct {
	Figures
	// Exhausted means that the service's own figure is spent, so that it refuses runs.
	Exhausted bool `json:"exhausted"`
	// DailyCapSeconds is the function's cap, if it has one.
	DailyCapSeconds int64 `json:"dailyCapSeconds,omitempty"`
	// Day is the runtime used so far in this window, oldest first, at most one point in each quarter hour.
	Day []Point `json:"day"`
}

// Point is the runtime that had been used at one moment.
type Point struct {
	At          time.Time `json:"at"`
	UsedSeconds int64     `json:"usedSeconds"`
}

// Queue is the reply to GET /queue. Each list has one item for an indexer, however many triggers it has.
type Queue struct {
	// Health is the worst thing that is true of the function. Only a function of an earlier release leaves it nil.
	Health *health.Status `json:"health,omitempty"`
	Paused bool           `json:"paused"`
	// Trouble is why the last tick could not read the service, if it could not.
	Trouble      string    `json:"trouble,omitempty"`
	TroubleSince time.Time `json:"troubleSince,omitzero"`
	// Refusal is why requests for runs fail although the budget can be read, if they all do.
	Refusal      string     `json:"refusal,omitempty"`
	RefusalSince time.Time  `json:"refusalSince,omitzero"`
	LastTickAt   time.Time  `json:"lastTickAt,omitzero"`
	Waiting      []Item     `json:"waiting"` // longest first
	Running      []Item     `json:"running"`
	Failed       []Item     `json:"failed"` // newest first; until a later success, a retry or a cancel
	Unrouted     []Unrouted `json:"unrouted"`
	// Partial is the indexers that have failed documents or warnings, newest first.
	Partial []Partial `json:"partial,omitempty"`
	Damaged []Damaged `json:"damaged,omitempty"`
}

// Partial is an indexer whose last run left failed documents, or drew warnings.
type Partial struct {
	Indexer string `json:"indexer"`
	Run     Run    `json:"run"`
}

// Damaged is an indexer whose record cannot be read, so that its triggers cannot run.
type Damaged struct {
	Indexer string `json:"indexer"`
	Why     string `json:"why"`
}

// Item is an indexer's triggers in one state. The embedded trigger is the first of them in line.
type Item struct {
	Trigger
	Triggers int             `json:"triggers"`
	Priority budget.Priority `json:"priority"`
	Reset    bool            `json:"reset,omitempty"`
	Since    time.Time       `json:"since"` // when the oldest arrived, the run was asked for, or they failed
}

// Unrouted counts the blob events in one folder that no data source covers.
type Unrouted struct {
	Container string    `json:"container"`
	Folder    string    `json:"folder"`
	Events    int       `json:"events"`
	LastAt    time.Time `json:"lastAt"`
	Why       string    `json:"why"`
}

// Selection is the body of POST /queue/retry and /queue/cancel.
type Selection struct {
	Indexers []string `json:"indexers,omitempty"` // names or globs
}

// Cancellation is the reply to POST /queue/cancel.
type Cancellation struct {
	Cancelled int      `json:"cancelled"` // triggers
	Indexers  []string `json:"indexers"`
	// Cleared is those of the indexers whose damaged records were removed. Their triggers could not be counted.
	Cleared []string `json:"cleared,omitempty"`
}
