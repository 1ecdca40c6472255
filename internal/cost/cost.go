// Package cost learns what an indexer's runs cost, and prices its next one. The Action, the function,
// the report and the plan all use this one model. It does no I/O and reads no clock.
package cost

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

// DefaultEstimate is the cost of a run when nothing at all is known.
const DefaultEstimate = 10 * time.Minute

// TypicalDocument is Microsoft's one measurement: a document through a split and an embedding skill.
const TypicalDocument = 3900 * time.Millisecond

// recentRuns is how many runs the usual cost is drawn from.
const recentRuns = 10

// Model is what an indexer's history says of its runs. A zero figure is unknown.
type Model struct {
	Usual      time.Duration `json:"usual,omitempty"`      // the median of recent runs that had work to do
	AfterReset time.Duration `json:"afterReset,omitempty"` // the last full pass, unless the index may have outgrown it
	Longest    time.Duration `json:"longest,omitempty"`
	// Overhead is the length of a run with no documents, and PerDocument what each document adds to it.
	Overhead    time.Duration `json:"overhead,omitempty"`
	PerDocument time.Duration `json:"perDocument,omitempty"`
	// Served is what the queue's own runs have cost, which a history cannot tell.
	Served Served `json:"served,omitzero"`
	// Indexed is how many documents the index holds. It is looked up only to price an unknown full pass.
	Indexed int64 `json:"indexed,omitempty"`
	// PassDue means that the indexer was reset and no run has finished since.
	PassDue bool `json:"passDue,omitempty"`
	// Unfinished means that the last run with work to do reached the time limit.
	Unfinished bool `json:"unfinished,omitempty"`
}

// sample is the length of a run, and how many documents it handled.
type sample struct {
	length    time.Duration
	documents int64
}

// Learn updates m from a history. What the history does not show is kept, because a lockout fills
// it with refused runs. Resets, and failed runs that did nothing, teach no cost.
func (m Model) Learn(entries []run.Entry) Model {
	var finished, broken []time.Duration
	var samples []sample
	var pass, sincePass time.Duration
	if slices.ContainsFunc(entries, func(e run.Entry) bool { return e.IsFullReset() || e.CatchesUp() && e.Succeeded() }) {
		m.PassDue = false // the history tells
	}
	for _, e := range slices.Backward(entries) {
		if e.IsFullReset() {
			m.PassDue, m.Unfinished, pass = true, false, 0
		}
		if e.Running() || !e.CatchesUp() {
			continue
		}
		length, cut := max(e.Length(), time.Second), e.HitTimeLimit()
		if e.Succeeded() || cut {
			samples = append(samples, sample{length, e.Documents()})
		}
		if e.Documents() > 0 || cut {
			m.Longest, m.Unfinished = max(m.Longest, length), cut
			switch {
			case m.PassDue:
				pass += length
			case e.Succeeded() || cut:
				finished, sincePass = append(finished, length), sincePass+length
			default:
				broken = append(broken, length)
			}
		}
		if e.Succeeded() {
			if m.PassDue && pass > 0 {
				m.AfterReset, sincePass = pass, 0
			}
			m.PassDue, m.Unfinished = false, false
		}
	}
	if sincePass > 2*m.AfterReset {
		m.AfterReset = 0
	}
	switch {
	case len(finished) > 0:
		m.Usual = Median(finished[max(0, len(finished)-recentRuns):])
	case m.Usual == 0 && len(broken) > 0: // a run that broke off only shows the least that one costs
		m.Usual = slices.Max(broken)
	}
	return m.fit(samples)
}

// fit splits the runs' lengths into overhead and work. The overhead is the length of the runs that found
// nothing or, with none, where a line through the smaller and the larger runs meets zero documents.
func (m Model) fit(samples []sample) Model {
	if len(samples) == 0 {
		return m
	}
	slices.SortFunc(samples, func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.documents, b.documents), cmp.Compare(a.length, b.length))
	})
	idle := sort.Search(len(samples), func(i int) bool { return samples[i].documents > 0 })
	if idle > 0 {
		m.Overhead = samples[idle/2].length
	} else if half := len(samples) / 2; samples[0].documents < samples[len(samples)-1].documents {
		smallLength, smallDocuments := means(samples[:half])
		largeLength, largeDocuments := means(samples[half:])
		slope := max(0, largeLength-smallLength) / (largeDocuments - smallDocuments)
		m.Overhead = min(budget.FromSeconds(max(0, smallLength-slope*smallDocuments)), samples[0].length).Truncate(time.Millisecond)
	}
	if idle < len(samples) {
		length, documents := means(samples[idle:])
		m.PerDocument = budget.FromSeconds(max(0, length-m.Overhead.Seconds()) / documents).Truncate(time.Microsecond)
	}
	return m
}

func means(samples []sample) (seconds, documents float64) {
	for _, s := range samples {
		seconds, documents = seconds+s.length.Seconds(), documents+float64(s.documents)
	}
	return seconds / float64(len(samples)), documents / float64(len(samples))
}

// Length is how long a run over so many documents is expected to last.
func (m Model) Length(documents float64) time.Duration {
	return m.Overhead + budget.FromSeconds(documents*cmp.Or(m.PerDocument, TypicalDocument).Seconds())
}

// Peers is what the rest of the fleet says of a run's cost. A zero figure is unknown.
type Peers struct {
	Usual    time.Duration `json:"usual,omitempty"`    // the median of the indexers' usual runs
	FullPass time.Duration `json:"fullPass,omitempty"` // the mean of their full passes
	// Rate has the median of their overheads, and the mean work of all their triggers.
	Rate Rate `json:"rate,omitzero"`
}

// PeersOf sums up a fleet's costs.
func PeersOf(fleet iter.Seq[*Model]) Peers {
	var usual, overheads []time.Duration
	var work, triggers float64
	var passes, total time.Duration
	for m := range fleet {
		if m.Usual > 0 {
			usual = append(usual, m.Usual)
		}
		if m.Overhead > 0 {
			overheads = append(overheads, m.Overhead)
		}
		work, triggers = work+m.Served.work(m.overhead(Peers{})), triggers+m.Served.Triggers
		if m.AfterReset > 0 {
			passes, total = passes+1, total+m.AfterReset
		}
	}
	rate := Rate{Overhead: Median(overheads), PerTrigger: budget.FromSeconds(work / max(triggers, 1)).Truncate(time.Millisecond)}
	return Peers{Usual: Median(usual), FullPass: total / max(passes, 1), Rate: rate}
}

// Estimate is the expected cost of a run.
type Estimate struct {
	Length time.Duration
	// Guessed marks a full pass that has never been measured. It may well last until the time limit,
	// so each such run in flight is counted at that limit.
	Guessed bool
}

// PassUnknown reports whether the next run, or one after a reset, is a full pass that has never been measured.
func (m Model) PassUnknown(reset bool) bool {
	return m.AfterReset == 0 && (reset || m.PassDue && !m.Unfinished)
}

// Estimate prices the indexer's next run, or one after a reset, under the time limit of its service.
// Its peers stand in for a missing history. An unknown full pass is priced from the size of the index
// and from the peers' passes, and with neither at the time limit.
func (m Model) Estimate(reset bool, peers Peers, limit time.Duration) Estimate {
	length, guessed := cmp.Or(m.Usual, m.Longest, peers.Usual, DefaultEstimate), m.PassUnknown(reset)
	switch {
	case m.Unfinished:
		length = m.Longest
	case guessed && m.Indexed > 0:
		length = max(m.Length(float64(m.Indexed)), peers.FullPass, m.Longest)
	case guessed:
		length = max(cmp.Or(peers.FullPass, limit), m.Longest)
	case reset || m.PassDue:
		length = m.AfterReset
	}
	return Estimate{Length: Bound(length, limit), Guessed: guessed}
}

// Bound holds an estimate between one second and the time limit.
func Bound(estimate, limit time.Duration) time.Duration {
	return min(max(estimate, time.Second), limit)
}

// Outstanding is how much longer a run in flight is expected to last. One that is past its estimate
// is expected to last as long again, up to the time limit.
func Outstanding(estimate, elapsed, limit time.Duration) time.Duration {
	if elapsed < estimate {
		return estimate - max(elapsed, 0)
	}
	return max(0, min(elapsed, limit-elapsed))
}

// Median returns the upper median, or zero for no lengths. It sorts its argument.
func Median(lengths []time.Duration) time.Duration {
	if len(lengths) == 0 {
		return 0
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}
