package run

import "time"

// Mark is the place in a history after which entries are new. Azure gives runs no id, so this is how
// an attempt recognises its own.
type Mark struct {
	At    time.Time `json:"at,omitzero"`    // when it was noted, to the second, on the service's clock
	Start time.Time `json:"start,omitzero"` // the start of the newest entry at that time
	Ties  int       `json:"ties,omitempty"` // how many entries had that start
	// Counted is the indexer's used runtime at that time, as the service reported it.
	Counted time.Duration `json:"counted,omitempty"`
	// Undated means that the service's clock has gone back since, so At cannot be compared with the start of a run.
	Undated bool `json:"undated,omitempty"`
}

func markOf(s Status) Mark {
	m := Mark{At: s.At.Truncate(time.Second)}
	m.Counted, _ = s.counted()
	for i, e := range s.Entries {
		if i > 0 && !e.Start.Equal(m.Start) {
			break
		}
		m.Start, m.Ties = e.Start, i+1
	}
	return m
}

// newer returns the entries that came after the mark, newest first.
func (m Mark) newer(entries []Entry) []Entry {
	after, tied := 0, 0
	for _, e := range entries {
		if e.Start.After(m.Start) {
			after++
		} else if e.Start.Equal(m.Start) {
			tied++
		}
	}
	return entries[:after+max(0, tied-m.Ties)]
}

// predates reports whether the entry began before the mark was noted, by more than the given time.
// An entry takes a while to show, so it can be newer than the mark and still predate it.
func (m Mark) predates(e Entry, by time.Duration) bool {
	return !m.Undated && !e.Start.IsZero() && m.At.Sub(e.Start) > by
}
