package traffic

import "time"

// FewBursts is a number of bursts that may well come by chance, however quiet the hour usually is.
const FewBursts = 15

// Surge is the latest stretch in which far more bursts began than usual, as in a deployment. Their runs
// tell what the rest of them will cost, and nothing of what their indexers usually do.
type Surge struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Extra is what it adds to the cost of a run. Until one has ended, the surge before it stands in.
	Extra float64 `json:"extra,omitempty"`
	// Excess counts the bursts in excess since ExcessSince. It drains while they come at the usual pace.
	Excess      float64   `json:"excess,omitempty"`
	ExcessSince time.Time `json:"excessSince,omitzero"`
}

// observe takes in the bursts that began between two ticks, in an hour that usually has habit of them. They
// are in excess beyond twice the habit and one a minute. An excess as large as the hour's whole habit is a surge.
func (s *Surge) observe(bursts int, habit float64, from, to time.Time) {
	excess := float64(bursts) - (2*habit/hour+1/minute)*between(from, to)
	if s.Excess == 0 {
		s.ExcessSince = from.Truncate(time.Second)
	}
	enough := habit + FewBursts
	s.Excess = rounded(min(max(0, s.Excess+excess), enough))
	if excess <= 0 || s.Excess < rounded(enough) {
		return
	}
	if s.ExcessSince.After(s.To) {
		s.From = s.ExcessSince
	}
	s.To = to.Truncate(time.Second)
}

// Touched reports whether a run's triggers, which waited from one moment to another, were waiting during the surge.
func (s *Surge) Touched(since, until time.Time) bool {
	return !s.To.IsZero() && !since.After(s.To) && !until.Before(s.From)
}

// surgeRuns adds up what the runs of one surge cost beyond the usual.
type surgeRuns struct {
	from        time.Time
	runs, extra float64
}

// add counts an indexer in if its last surge is the latest.
func (r *surgeRuns) add(p *Profile) {
	if p.Surge.After(r.from) {
		*r = surgeRuns{from: p.Surge}
	}
	if !p.Surge.IsZero() && p.Surge.Equal(r.from) {
		r.runs, r.extra = r.runs+1, r.extra+p.SurgeExtra
	}
}

// learn sets Extra. The runs are averaged with five that cost nothing extra, so that one long run does not speak for all.
func (s *Surge) learn(r surgeRuns) {
	if r.runs > 0 && r.from.Equal(s.From) {
		s.Extra = rounded(max(0, r.extra/(r.runs+5)))
	}
}
