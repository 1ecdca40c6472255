package trigger

import "time"

// uploadDelay is how long a file is given to be written.
const uploadDelay = time.Minute

// uploads says which triggers of the upload lane are due. It keeps two dates however many there are,
// so that a steady stream of uploads neither grows the record nor puts off the first for ever.
type uploads struct {
	Due     uint64    `json:"due,omitempty"`
	Batch   uint64    `json:"batch,omitempty"` // those up to here are due at BatchAt
	BatchAt time.Time `json:"batchAt,omitzero"`
	AllAt   time.Time `json:"allAt,omitzero"`
}

// due returns the last of the issued triggers that may run.
func (u uploads) due(issued uint64, now time.Time) uint64 {
	switch {
	case !now.Before(u.AllAt), u.AllAt.Sub(now) > time.Hour: // or a clock that was far ahead wrote it
		return issued
	case !now.Before(u.BatchAt):
		return u.Batch
	}
	return u.Due
}

// add returns the dates once trigger n has arrived.
func (u uploads) add(n uint64, now time.Time) uploads {
	if u.Due = u.due(n-1, now); u.Batch <= u.Due {
		u.Batch, u.BatchAt = n-1, u.AllAt
	}
	if at := now.Add(uploadDelay); at.After(u.AllAt) || u.Due == n-1 {
		u.AllAt = at
	}
	if u.Batch <= u.Due {
		u.Batch, u.BatchAt = n, u.AllAt
	}
	return u
}

// NextUploadAt is when more triggers for unfinished files may run. It is zero if none is held back.
func (s *Set) NextUploadAt(now time.Time) time.Time {
	l, u := &s.data.Lanes[uploadLane], s.data.Uploads
	switch {
	case s.live(uploadLane, max(l.Taken, u.due(l.Issued, now)), l.Issued) == 0:
		return time.Time{}
	case now.Before(u.BatchAt):
		return u.BatchAt
	}
	return u.AllAt
}

const (
	// A steady stream of triggers puts a run off by at most nine more settle times, and at most this much.
	longestDeferral = 270 * time.Second
	// streamGap is how long after a quiet moment the next trigger still belongs to the same stream. It gives
	// a late dispatcher time to use that moment.
	streamGap = time.Minute
)

// stream is the latest triggers that came with no quiet moment between them.
type stream struct {
	Since   time.Time     `json:"since"`
	QuietAt time.Time     `json:"quietAt"`
	Settle  time.Duration `json:"settle"` // the longest that one of them asked for
}

func (s stream) add(settle time.Duration, now time.Time) stream {
	if ahead := s.QuietAt.Sub(now); ahead < -streamGap || s.misdated(now) {
		s = stream{Since: now}
	}
	if quietAt := now.Add(settle); quietAt.After(s.QuietAt) {
		s.QuietAt = quietAt
	}
	s.Settle = max(s.Settle, settle)
	return s
}

// misdated reports whether a clock that was ahead wrote the stream. The service's is known to the second.
func (s stream) misdated(now time.Time) bool { return s.QuietAt.Sub(now) > s.Settle+2*time.Second }

// SettledAt is when the waiting triggers will have had their quiet time, or zero if they have had it.
// Azure reads again the 30 seconds before a run began, so an earlier run would process documents twice.
func (s *Set) SettledAt(now time.Time) time.Time {
	stream := s.data.Stream
	at := stream.Since.Add(stream.Settle + min(9*stream.Settle, longestDeferral))
	if stream.QuietAt.Before(at) {
		at = stream.QuietAt
	}
	if !at.After(now) || stream.misdated(now) {
		return time.Time{}
	}
	return at
}
