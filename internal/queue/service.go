package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/store"
)

// service is all that is stored of the search service as a whole.
type service struct {
	store.Header
	Tick   uint64    `json:"tick"`
	TickAt time.Time `json:"tickAt,omitzero"`
	Lease  lease     `json:"lease,omitzero"`
	Paused bool      `json:"paused,omitempty"`

	Watch    budget.Watch `json:"watch,omitzero"`
	ReadTick uint64       `json:"readTick,omitempty"` // when a tick last read the budget
	Trouble  string       `json:"trouble,omitempty"`  // why the last reading failed
	Day      []dayPoint   `json:"day,omitempty"`

	// Committed is the last tick's figure, and Granted the cost of the runs allowed since that tick began.
	Committed time.Duration `json:"committed,omitempty"`
	Granted   time.Duration `json:"granted,omitempty"`
	// Running and Started count the runs in those two figures.
	Running int `json:"running,omitempty"`
	Started int `json:"started,omitempty"`
	// Unseen counts those of Running that have not been seen to begin. Passes counts the runs in flight
	// that follow a reset, and Loads those that follow one that reached the time limit.
	Unseen int `json:"unseen,omitempty"`
	Passes int `json:"passes,omitempty"`
	Loads  int `json:"loads,omitempty"`

	Ledger      budget.Ledger `json:"ledger,omitzero"`
	FleetMedian time.Duration `json:"fleetMedian,omitempty"`
	Memory      policy.Memory `json:"memory,omitzero"`
	Totals      totals        `json:"totals,omitzero"`   // as the policy last observed them
	Reported    totals        `json:"reported,omitzero"` // as the last report told them

	Sweep   sweep   `json:"sweep,omitzero"`
	Routing routing `json:"routing,omitzero"`

	// Spent and BacklogAt keep a report from telling the same news twice.
	Spent     bool      `json:"spent,omitempty"`
	BacklogAt time.Time `json:"backlogAt,omitzero"`
}

// dayPoint is the runtime used, in seconds, at so many seconds into the window.
type dayPoint [2]int64

const dayStep = 15 * 60

func (s *service) Clone() *service {
	c := *s
	c.Day = slices.Clip(c.Day)
	return &c
}

// observe takes in a reading of the budget.
func (s *service) observe(b budget.Budget) {
	before := s.Watch.Last
	own := budget.OwnRuns{At: cmp.Or(s.Ledger.At, before.At, b.At), Recent: s.Ledger.Recent, InFlight: s.Running + s.Started}
	s.Watch, s.Trouble = s.Watch.Observe(b, own), ""
	if b = s.Watch.Last; !b.Start.Equal(before.Start) {
		s.Day = nil
	}
	at := budget.Seconds(min(b.At.Sub(b.Start), budget.Window))
	if n := len(s.Day); !b.UsedUnknown && (n == 0 || at/dayStep > s.Day[n-1][0]/dayStep) {
		s.Day = append(s.Day, dayPoint{at, budget.Seconds(b.Used)})
	}
}

// known reports whether the budget has ever been read.
func (s *service) known() bool { return !s.Watch.Last.At.IsZero() }

// budget is the last reading under the daily cap.
func (s *service) budget(dailyCap time.Duration) budget.Budget {
	b := s.Watch.Last
	if dailyCap > 0 {
		b = b.WithUsed(s.Ledger.OwnIn(b))
	}
	return b.Capped(dailyCap)
}

// readBudget returns the service's record with a reading that was taken after the call began.
// The request ends with azure, and the write with ctx.
func (q *Queue) readBudget(ctx, azure context.Context) (*service, error) {
	return q.reading.Do(azure, func() (*service, error) {
		stats, err := q.Gate.Search.Stats(azure)
		if err != nil {
			return nil, err
		}
		return q.service.Update(ctx, "", func(s *service) error {
			s.observe(stats.Budget)
			return nil
		})
	})
}

// glance is readBudget for a caller that only asks. When callers come faster than the service may be
// asked, they get the reading of a moment ago rather than a place in a line.
func (q *Queue) glance(ctx context.Context) (*service, error) {
	const moment = 2 * time.Second // one, and the second to which the service rounds its time
	if q.Gate.Search.StatsWouldWait() {
		if svc, err := q.service.Get(ctx, ""); err != nil || q.now().Sub(svc.Watch.Last.At).Abs() <= moment {
			return svc, err
		}
	}
	azure, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	return q.readBudget(ctx, azure)
}
