package searchsim

import (
	"slices"
	"time"
)

type budget struct {
	quota      time.Duration
	window     time.Time // its 00:00 UTC
	refilledAt time.Time
	meter      meter
	spent      bool
	spentAt    time.Time
	lockout    time.Duration // of lockouts that are over
	cutRuns    int
}

// Spend takes d off the budget now, in no indexer's name. Config.UsedLag does not hide it.
func (s *Service) Spend(d time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	s.budget.meter.spent += d
}

// SpendAs is Spend that also shows in the indexer's own usedSeconds.
func (s *Service) SpendAs(name string, d time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	s.meterOf(s.mustFind(name)).spent += d
	s.budget.meter.spent += d
}

// SetQuota changes the quota from now on. A larger one can end a lockout.
func (s *Service) SetQuota(quota time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	s.budget.quota = quota
	if s.remaining() > 0 {
		s.endLockout()
	}
}

// Used is the true runtime since the refill, whatever the REST API reports.
func (s *Service) Used() time.Duration {
	s.lock()
	defer s.mu.Unlock()
	return s.budget.meter.used(s.now)
}

// Remaining is the quota less Used, and not below zero. It means nothing with Config.NoQuota.
func (s *Service) Remaining() time.Duration {
	s.lock()
	defer s.mu.Unlock()
	return max(0, s.remaining())
}

// Lockout is how long, over all windows, the budget has been spent.
func (s *Service) Lockout() time.Duration {
	s.lock()
	defer s.mu.Unlock()
	return s.lockout()
}

// CutRuns counts the runs that the quota stopped in flight.
func (s *Service) CutRuns() int {
	s.lock()
	defer s.mu.Unlock()
	return s.budget.cutRuns
}

func (s *Service) remaining() time.Duration {
	return s.budget.quota - s.budget.meter.used(s.now)
}

func (s *Service) lockout() time.Duration {
	if s.budget.spent {
		return s.budget.lockout + s.now.Sub(s.budget.spentAt)
	}
	return s.budget.lockout
}

func (s *Service) endLockout() {
	s.budget.lockout = s.lockout()
	s.budget.spent = false
}

func (s *Service) meterOf(ix *indexer) *meter { return ix.meter.from(s.budget.refilledAt) }

// charge notes on both meters that a run of ix began (+1) or ended (-1).
func (s *Service) charge(ix *indexer, runs int, settled time.Duration) {
	s.budget.meter.count(s.now, runs, settled, s.cfg.UsedLag)
	s.meterOf(ix).count(s.now, runs, settled, s.cfg.UsedLag)
}

func (s *Service) openWindow(window time.Time) {
	s.endLockout()
	s.budget.window, s.budget.refilledAt = window, s.now
	s.budget.meter.from(s.now)
	next := window.Add(day)
	s.at(next.Add(s.cfg.RefillDelay), phaseRefill, func() { s.openWindow(next) })
}

// runsOutAt is when the budget will be spent if no run begins or ends.
func (s *Service) runsOutAt() (time.Time, bool) {
	if s.cfg.NoQuota || s.budget.spent {
		return time.Time{}, false
	}
	left, running := s.remaining(), time.Duration(len(s.inFlight))
	switch {
	case left <= 0:
		return s.now, true
	case running == 0:
		return time.Time{}, false
	}
	return s.now.Add((left + running - 1) / running), true
}

func (s *Service) runOut() {
	spentAt := s.now
	s.budget.spent, s.budget.spentAt = true, spentAt
	s.at(spentAt.Add(StopDelay), phaseCut, func() {
		if !s.budget.spent || !s.budget.spentAt.Equal(spentAt) {
			return
		}
		for _, r := range slices.Clone(s.inFlight) {
			s.budget.cutRuns++
			s.end(r, Cut)
		}
	})
}
