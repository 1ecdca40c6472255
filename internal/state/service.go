package state

import (
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/health"
	"indexgate/internal/policy"
	"indexgate/internal/store"
)

// Service is all that is stored of the search service as a whole.
type Service struct {
	store.Header
	Endpoint      string    `json:"endpoint,omitempty"`
	Ticks         uint64    `json:"tick"` // how many have taken the lease
	TickAt        time.Time `json:"tickAt,omitzero"`
	Lease         Lease     `json:"lease,omitzero"`
	Paused        bool      `json:"paused,omitempty"`
	RulesRevision string    `json:"rulesRevision,omitempty"`

	Watch    budget.Watch `json:"watch,omitzero"`
	ReadTick uint64       `json:"readTick,omitempty"` // when a tick last read the budget
	// ReadError is why the last reading failed, and ReadErrorSince when the readings began to fail.
	ReadError      string     `json:"trouble,omitempty"`
	ReadErrorSince time.Time  `json:"troubleSince,omitzero"`
	Day            []DayPoint `json:"day,omitempty"`

	// Committed is the last tick's figure, and Granted the cost of the runs allowed since that tick began.
	Committed time.Duration `json:"committed,omitempty"`
	Granted   time.Duration `json:"granted,omitempty"`
	// Running and Started count the runs in those two figures.
	Running int `json:"running,omitempty"`
	Started int `json:"started,omitempty"`
	// Unseen counts those of Running that have not been seen to begin.
	Unseen int `json:"unseen,omitempty"`
	// Guessed is the part of Committed and Granted that is only a guess, and AtRisk how much longer those runs may last.
	Guessed time.Duration `json:"guessed,omitempty"`
	AtRisk  time.Duration `json:"atRisk,omitempty"`

	Ledger   budget.Ledger `json:"ledger,omitzero"`
	Peers    cost.Peers    `json:"peers,omitzero"`
	Memory   policy.Memory `json:"memory,omitzero"`
	Reported Totals        `json:"reported,omitzero"` // as the last tick reported them

	Sweep   Sweep   `json:"sweep,omitzero"`
	Routing Routing `json:"routing,omitzero"`
	// TimersSet is when the timers were last matched to the fleet.
	TimersSet TimersSet `json:"timersSet,omitzero"`

	// Refusal is why requests for runs fail although the budget can be read, as of the last tick.
	Refusal health.Fault `json:"refusal,omitzero"`
	// Counts is the sum of all that ticks have reported. Unlike Reported, it stays when a record is removed.
	Counts Counts `json:"counts,omitzero"`
	health.Told
}

// Lease keeps ticks from working at once. Safety does not rest on it, since every write is conditional.
type Lease struct {
	Holder string `json:"holder"`
	Missed int    `json:"missed,omitempty"` // ticks that found it held
}

// Sweep is the search of the fleet for runs that one lockout cost, whoever started them.
type Sweep struct {
	Lockout budget.Lockout `json:"lockout"`
	After   string         `json:"after,omitempty"` // the last name that has been read
	Missed  []string       `json:"missed,omitempty"`
	Tries   int            `json:"tries,omitempty"` // since the end of the fleet was reached
	Done    bool           `json:"done,omitempty"`
}

// TimersSet is a tick, and the revision of the rules at that tick.
type TimersSet struct {
	Tick     uint64 `json:"tick"`
	Revision string `json:"revision"`
}

// Routing is what the service's record holds of blob events.
type Routing struct {
	Generation uint64    `json:"generation,omitempty"` // of the routes in force
	LoadedAt   time.Time `json:"loadedAt,omitzero"`
	LoadedTick uint64    `json:"loadedTick,omitempty"`
	// Misses counts the deliveries with an event that matched nothing. Hits counts only the first delivery
	// after each load, which sets Marked. A refresh catches up the two Seen figures.
	Misses     uint64     `json:"misses,omitempty"`
	MissesSeen uint64     `json:"missesSeen,omitempty"`
	Hits       uint64     `json:"hits,omitempty"`
	HitsSeen   uint64     `json:"hitsSeen,omitempty"`
	Marked     bool       `json:"marked,omitempty"`
	Unrouted   []Unrouted `json:"unrouted,omitempty"` // oldest first
	// Disabled is a few of the disabled indexers that have missed an event, and DisabledAt when one last did.
	Disabled   []string  `json:"disabled,omitempty"`
	DisabledAt time.Time `json:"disabledAt,omitzero"`
}

// Unrouted counts the events of one folder that matched nothing. Path is the last one's.
type Unrouted struct {
	Container string    `json:"container"`
	Path      string    `json:"path"`
	Events    int       `json:"events"`
	LastAt    time.Time `json:"lastAt"`
}

// Folder is the path up to its last slash.
func (u Unrouted) Folder() string { return u.Path[:strings.LastIndexByte(u.Path, '/')+1] }

// DayPoint is a time and the runtime used by then, both in seconds since the window began.
type DayPoint [2]int64

const dayStep = 15 * 60

// Clone implements store.Document.
func (s *Service) Clone() *Service {
	c := *s
	c.Day = slices.Clip(c.Day)
	return &c
}

// Open migrates the record from format 1.
func (s *Service) Open(data []byte) error {
	if s.Format > 1 {
		return nil
	}
	var old struct{ FleetMedian time.Duration }
	err := json.Unmarshal(data, &old)
	s.Peers.Usual = old.FleetMedian
	if s.ReadError != "" {
		s.ReadErrorSince = s.Watch.Last.At
	}
	return err
}

// moveTo forgets what was true only of the old service.
func (s *Service) moveTo(endpoint string) {
	s.Endpoint, s.Watch, s.Ledger, s.Day, s.ReadTick = endpoint, budget.Watch{}, budget.Ledger{}, nil, 0
	s.Sweep, s.TimersSet, s.Routing.LoadedAt = Sweep{}, TimersSet{}, time.Time{}
}

// Observe takes in a reading of the budget.
func (s *Service) Observe(b budget.Budget) {
	before := s.Watch.Last
	own := budget.OwnRuns{At: cmp.Or(s.Ledger.At, before.At, b.At), Recent: s.Ledger.Recent, InFlight: s.Running + s.Started}
	s.Watch, s.ReadError, s.ReadErrorSince = s.Watch.Observe(b, own), "", time.Time{}
	if b = s.Watch.Last; !b.Start.Equal(before.Start) {
		s.Day = nil
	}
	at := budget.Seconds(min(b.At.Sub(b.Start), budget.Window))
	s.Day = slices.Clip(s.Day[:sort.Search(len(s.Day), func(i int) bool { return s.Day[i][0] > at })]) // a wrong Date may have left later points
	if n := len(s.Day); !b.UsedUnknown && (n == 0 || at/dayStep > s.Day[n-1][0]/dayStep) {
		s.Day = append(s.Day, DayPoint{at, budget.Seconds(b.Used)})
	}
}

// BudgetKnown reports whether the budget has ever been read.
func (s *Service) BudgetKnown() bool { return !s.Watch.Last.At.IsZero() }

// Budget is the last reading under a daily cap, of which zero is none.
func (s *Service) Budget(dailyCap time.Duration) budget.Budget {
	b := s.Watch.Last
	if dailyCap > 0 {
		b = b.WithUsed(s.Ledger.OwnIn(b))
	}
	return b.Capped(dailyCap)
}

// Book sets a granted run against the budget, until a tick finds the grant in its indexer's record.
func (s *Service) Book(g Grant) {
	s.Granted += g.Cost
	s.Started++
	if g.Guessed {
		s.Guessed, s.AtRisk = s.Guessed+g.Cost, s.AtRisk+g.AtRisk
	}
}
