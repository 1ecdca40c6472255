package run

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"time"
)

// maxRuns bounds the runs of one attempt, because a tracking state can change without real progress.
const maxRuns = 50

// Progress is what an attempt carries from one run to the next.
type Progress struct {
	// TimeLimitHits counts the runs that reached the time limit, and State is the Position of the last one.
	TimeLimitHits int    `json:"cuts,omitempty"`
	State         uint64 `json:"state,omitempty,string"`
	// SkippedRuns counts the runs that appeared instead of ours and did not serve the attempt.
	SkippedRuns int `json:"passedOver,omitempty"`
	// ConflictSince is when the service began to answer 409 although its status showed no run in progress.
	ConflictSince time.Time `json:"conflictSince,omitzero"`
}

// recordTimeLimit records a run that reached the time limit. If another run would not help, it returns the reason.
func (p *Progress) recordTimeLimit(e Entry) string {
	stuck := p.TimeLimitHits > 0 && p.State == e.Position()
	p.TimeLimitHits, p.State = p.TimeLimitHits+1, e.Position()
	switch {
	case stuck:
		return "two runs reached the time limit with no progress between them; turn on change tracking for the data source, or split it"
	case p.TimeLimitHits >= maxRuns:
		return fmt.Sprintf("%d runs reached the time limit and the indexer has still not finished; check that it makes progress, or split its source", maxRuns)
	}
	return ""
}

var (
	enumerationTime = regexp.MustCompile(`(?i)"\w*enumeration\w*time"\s*:\s*"[^"]*"`)
	timestamp       = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)
)

// Position is a hash of how far through its source a run came. A tracking state also holds the times of
// the runs themselves, which move whether or not there was progress, so those are left out.
func (e Entry) Position() uint64 {
	state := timestamp.ReplaceAllStringFunc(enumerationTime.ReplaceAllString(e.FinalState, ""), func(text string) string {
		if t, err := time.Parse(time.RFC3339, text); err == nil && t.After(e.Start.Add(-maxStopDelay)) {
			return ""
		}
		return text
	})
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(state)) // A hash accepts any write.
	return hash.Sum64()
}
