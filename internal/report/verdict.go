package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/text"
)

// Situation is what a verdict rests on. The function can fill it in without reading every indexer.
type Situation struct {
	Budget budget.Budget // under any daily cap
	// Lockout dates the spending of the quota, if it is open and not blind.
	Lockout budget.Lockout
	// SpentBy, if set, is the latest that a blind lockout can have begun.
	SpentBy   time.Time
	Committed time.Duration // zero if unknown
	Reserve   time.Duration
	Indexers  []IndexerSummary // any that are known, in any order
}

// IndexerSummary is one indexer's part in a Situation.
type IndexerSummary struct {
	Indexer string
	Used    time.Duration // in this window
	// Failure is the message of its last run, if that failed for a cause other than the quota.
	Failure string
	// FailedDocuments counts the documents that failed, and that no later run has made up for.
	FailedDocuments int64
}

// State is how the budget stands. The values are public.
type State string

// The states, from best to worst.
const (
	NoQuota    State = "no-quota"
	Fine       State = "fine"
	RunningOut State = "running-out" // at this pace it will not last until the refill
	Low        State = "low"         // the rule refuses ordinary runs
	Spent      State = "spent"
)

// Verdict is what someone on call should read first. Its strings hold names and messages from Azure,
// unescaped.
type Verdict struct {
	State State `json:"state"`
	// Text is one or two sentences.
	Text string `json:"text"`
	// Error is the message that Text calls "this error", if it does; show it right after.
	Error string `json:"error,omitempty"`
	// SpentAt is about when the quota was spent, where that is known.
	SpentAt time.Time `json:"spent-at,omitzero"`
	// Forecast is zero where the used figure is unknown.
	Forecast budget.Forecast `json:"-"`
}

// Verdict says how the budget stands, who spent it, and what else is wrong.
func (s Situation) Verdict() Verdict {
	b := s.Budget
	var v Verdict
	v.Forecast, _ = b.Forecast()
	switch {
	case !b.Limited:
		v.State, v.Text = NoQuota, "This service has no daily quota"
	case b.Exhausted:
		v.State = Spent
		v.Text, v.SpentAt = s.spent()
		v.Text += s.TopSpender(", %s of it by %s") + "; " + refill(b)
	case b.Remaining == 0:
		v.State, v.Text = Spent, "The daily cap of "+budget.Human(b.Quota)+" is spent"+s.TopSpender(", %s of it by %s")+"; "+refill(b)
	case !budget.Decide(b, budget.Claim{Committed: s.Committed, Reserve: s.Reserve}).Allowed:
		v.State, v.Text = Low, "The budget is low: "+s.shortfall()+s.TopSpender("; %s of today's runtime went to %s")+"; "+refill(b)
	case !v.Forecast.RunsOutAt.IsZero():
		v.State = RunningOut
		v.Text = fmt.Sprintf("At this pace the budget runs out at %s, %s before the refill", Clock(v.Forecast.RunsOutAt),
			budget.Human(b.End.Sub(v.Forecast.RunsOutAt))) + s.TopSpender("; %s of today's runtime went to %s")
	default:
		v.State, v.Text = Fine, "The budget is fine"
	}

	trouble, message := s.trouble()
	switch {
	case trouble == "" && v.State == Fine:
		v.Text += fmt.Sprintf(": %s of %s is left", budget.Human(b.Remaining), budget.Human(b.Quota))
	case trouble != "" && (v.State == Fine || v.State == NoQuota):
		v.Text += "; " + trouble
	case trouble != "":
		v.Text += ". Apart from the budget, " + trouble
	}
	if v.Error = message; message == "" {
		v.Text += "."
	} else {
		v.Text += ":"
	}
	return v
}

// spent says when the quota was spent, as closely as is known.
func (s Situation) spent() (clause string, at time.Time) {
	from := s.Lockout.From
	switch dated := s.Lockout.Open() && from.After(s.Budget.Start); {
	case dated && !s.Lockout.StartUnknown:
		return "The quota was spent at " + Clock(from), from
	case s.SpentBy.IsZero():
		return "The quota is spent", time.Time{}
	case dated:
		return "The quota was spent between " + from.UTC().Format("15:04") + " and " + Clock(s.SpentBy), time.Time{}
	}
	return "The quota was spent by " + Clock(s.SpentBy), time.Time{}
}

func (s Situation) shortfall() string {
	left := budget.Human(s.Budget.Remaining) + " is left"
	if s.Committed > 0 {
		left += ", runs in flight will take about " + budget.Human(s.Committed) + ","
	}
	return left + " and the reserve is " + budget.Human(s.Reserve)
}

// TopSpender fills format with the largest share and its owner. It gives nothing if the share is too small to name.
func (s Situation) TopSpender(format string) string {
	var top IndexerSummary
	var total time.Duration
	for _, x := range s.Indexers {
		total += x.Used
		if cmp.Or(cmp.Compare(x.Used, top.Used), cmp.Compare(top.Indexer, x.Indexer)) > 0 {
			top = x
		}
	}
	share := shareOf(top.Used, max(total, s.Budget.Used))
	if share < worthNaming {
		return ""
	}
	return fmt.Sprintf(format, Percent(share), top.Indexer)
}

// worthNaming is the least share of the used runtime for which a verdict names an indexer.
const worthNaming = 0.05

// trouble describes the failures that the quota does not explain, and gives the commonest message.
func (s Situation) trouble() (clause, message string) {
	groups := GroupFailures(s.Indexers)
	if len(groups) == 0 {
		return s.failedDocuments(), ""
	}
	failing := 0
	for _, g := range groups {
		failing += len(g.Indexers)
	}
	top := groups[0]
	switch n := len(top.Indexers); {
	case failing == 1:
		clause = top.Indexers[0] + " failed with this error"
	case n == failing:
		clause = text.Count(n, "indexer") + " share this error"
	case n == 1:
		return text.Count(failing, "indexer") + " failed, each with an error of its own", ""
	default:
		clause = fmt.Sprintf("%s failed, and %d of them share this error", text.Count(failing, "indexer"), n)
	}
	return clause, top.Message
}

func (s Situation) failedDocuments() string {
	var documents int64
	indexers := 0
	for _, x := range s.Indexers {
		if x.FailedDocuments > 0 {
			documents, indexers = documents+x.FailedDocuments, indexers+1
		}
	}
	if documents == 0 {
		return ""
	}
	return text.Count(documents, "document") + " failed in " + text.Count(indexers, "indexer")
}

func refill(b budget.Budget) string {
	if !b.End.After(b.At) {
		return "the refill was due at " + Clock(b.End) + " and has not come"
	}
	return "it refills in " + budget.Human(b.End.Sub(b.At))
}

func shareOf(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Clock writes a time of day, as "14:52 UTC".
func Clock(t time.Time) string { return t.UTC().Format("15:04 UTC") }

// Percent writes a share, as "61%" or "<1%".
func Percent(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1%"
	}
	return strconv.Itoa(int(math.Round(share*100))) + "%"
}

// Number writes a count with its thousands apart, as "22,153".
func Number(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}
