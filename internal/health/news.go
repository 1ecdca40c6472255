package health

import (
	"time"

	"indexgate/internal/report"
)

// outageTicks is how many ticks in a row must meet an outage before it is news. One alone is often a blip.
const outageTicks = 2

// backlogAfter is how long a trigger must have waited for the queue to count as behind.
const backlogAfter = time.Hour

// News is what has changed since the last tick, and is worth telling someone once.
type News struct {
	// OutageBegan means that the search service has begun to fail, and OutageEnded that it works again.
	OutageBegan, OutageEnded bool
	RanOut                   bool
	// BacklogCleared means that the last trigger of a backlog has ended.
	BacklogCleared bool
	// Failures and Documents are the indexers whose triggers, or documents, have newly failed.
	Failures  []report.FailureGroup
	Documents []FailedDocuments
}

// Told is what must be stored between ticks, so that no news is told twice.
type Told struct {
	Spent bool `json:"spent,omitempty"`
	// BacklogAt is when the queue was last behind.
	BacklogAt time.Time `json:"backlogAt,omitzero"`
	// OutageTicks counts the ticks in a row that met an outage.
	OutageTicks int `json:"outageTicks,omitempty"`
}

// Tell takes in a tick's facts, and returns its news of the service and the budget. OldestOpen is when
// the oldest trigger that waits or runs arrived, or zero if there is none.
func (t *Told) Tell(f Facts, oldestOpen time.Time) News {
	var news News
	if f.Outage().State == "" {
		news.OutageEnded, t.OutageTicks = t.OutageTicks >= outageTicks, 0
	} else {
		t.OutageTicks++
		news.OutageBegan = t.OutageTicks == outageTicks
	}

	spent := f.Spent().State != ""
	news.RanOut, t.Spent = spent && !t.Spent, spent

	switch {
	case f.Waiting > 0 && (spent || f.OldestWait > backlogAfter):
		t.BacklogAt = f.Now
	case !t.BacklogAt.IsZero() && (oldestOpen.IsZero() || oldestOpen.After(t.BacklogAt)):
		news.BacklogCleared, t.BacklogAt = true, time.Time{}
	}
	return news
}
