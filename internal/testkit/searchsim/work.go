package searchsim

import (
	"slices"
	"time"
)

// A change with more work than longUpload stands for many documents written over a long time, so the
// look-back does not repeat it.
const longUpload = 30 * time.Minute

// ChangeID names a change. IDs count up from 0 in the order of AddChange.
type ChangeID int

// change is work that waits in a data source. A full pass is one too.
type change struct {
	indexer   *indexer
	work      time.Duration
	documents int
	done      time.Duration
	fullPass  bool
	// repeat marks the copy of a change that a run does again because of the look-back.
	repeat     bool
	arrivedAt  time.Time
	searchable bool
	finishedAt time.Time
}

// AddChange writes documents to the indexer's source now. Indexing them takes work.
func (s *Service) AddChange(name string, work time.Duration, documents int) ChangeID {
	s.lock()
	defer s.mu.Unlock()
	ix := s.mustFind(name)
	c := &change{indexer: ix, work: work, documents: documents, arrivedAt: s.now}
	ix.pending = append(ix.pending, c)
	s.changes = append(s.changes, c)
	return ChangeID(len(s.changes) - 1)
}

// Searchable tells when the change's work was done, if it has been.
func (s *Service) Searchable(id ChangeID) (time.Time, bool) {
	s.lock()
	defer s.mu.Unlock()
	c := s.changes[id]
	c.indexer.workUntil(s.now)
	return c.finishedAt, c.searchable
}

// Pending counts the indexer's changes that are not searchable yet. A full pass
// that is owed after a reset, or unfinished, counts as one.
func (s *Service) Pending(name string) int {
	s.lock()
	defer s.mu.Unlock()
	ix := s.mustFind(name)
	ix.workUntil(s.now)
	pending := len(ix.pending) - ix.repeatsPending()
	if ix.wasReset && !ix.inFullPass() {
		return pending + 1
	}
	return pending
}

// repeatsPending counts the repeats, which stand ahead of all other changes.
func (ix *indexer) repeatsPending() (n int) {
	for n < len(ix.pending) && ix.pending[n].repeat {
		n++
	}
	return n
}

func (ix *indexer) inFullPass() bool { return len(ix.pending) > 0 && ix.pending[0].fullPass }

// startOver forgets all progress, and puts what was ever indexed ahead of the changes.
func (ix *indexer) startOver() {
	if ix.pending = ix.pending[ix.repeatsPending():]; ix.inFullPass() {
		ix.pending = ix.pending[1:]
	}
	if len(ix.pending) > 0 {
		ix.pending[0].done = 0
	}
	pass := &change{work: ix.indexedWork, documents: ix.indexedDocuments, fullPass: true}
	ix.pending = slices.Insert(ix.pending, 0, pass)
	ix.wasReset, ix.trackingState = false, ""
}

// backlog is the work that the pending changes still need.
func (ix *indexer) backlog() (total time.Duration) {
	for _, c := range ix.pending {
		total += c.work - c.done
	}
	return total
}

// workUntil brings the work of the run in flight, if any, up to now.
func (ix *indexer) workUntil(now time.Time) {
	r := ix.current
	if r == nil {
		return
	}
	for r.changesLeft > 0 && !r.workedUntil.After(now) {
		c := ix.pending[0]
		step := min(c.work-c.done, now.Sub(r.workedUntil))
		before := c.documentsDone()
		c.done += step
		r.workedUntil = r.workedUntil.Add(step)
		r.advanced = r.advanced || step > 0
		if c.done < c.work {
			r.Documents += c.documentsDone() - before
			return
		}
		r.Documents += c.documents - before
		r.changesLeft--
		r.advanced = r.advanced || c.documents > 0
		c.searchable, c.finishedAt = true, r.workedUntil
		ix.pending = ix.pending[1:]
		switch {
		case c.repeat:
			r.RepeatedDocuments += c.documents
		case !c.fullPass:
			ix.indexedWork += c.work
			ix.indexedDocuments += c.documents
		}
		if c.arrivedAt.After(r.looksBackTo) && c.work <= longUpload {
			ix.repeats = append(ix.repeats, &change{work: c.work, documents: c.documents, repeat: true, arrivedAt: c.arrivedAt})
		}
	}
}

func (c *change) documentsDone() int {
	if c.done == 0 {
		return 0
	}
	return int(float64(c.documents) * float64(c.done) / float64(c.work))
}
