package health

import (
	"fmt"
	"math"

	"indexgate/internal/budget"
	"indexgate/internal/text"
)

func (f Facts) paused() Finding {
	if !f.Paused {
		return Finding{}
	}
	return Finding{
		State: Paused, Severity: Warning, indexers: math.MaxInt,
		Headline: "The queue is paused: it accepts triggers, and starts no run until it is resumed.",
	}
}

func (f Facts) damaged() Finding {
	if len(f.Damaged) == 0 {
		return Finding{}
	}
	return Finding{State: RecordsDamaged, Severity: Critical, Headline: fmt.Sprintf(
		"%s a stored record that cannot be read, so its triggers cannot run: %s.", subject(len(f.Damaged), "has", "each have"), text.Some(f.Damaged))}
}

func (f Facts) failures() Finding {
	if len(f.Failures) == 0 {
		return Finding{}
	}
	commonest := f.Failures[0]
	finding := Finding{State: TriggersFailed, Severity: Warning, Detail: commonest.Message}
	for _, group := range f.Failures {
		finding.indexers += len(group.Indexers)
	}
	switch sharing := len(commonest.Indexers); {
	case finding.indexers == 1:
		finding.Headline = commonest.Indexers[0] + " has failed with this error:"
	case sharing == finding.indexers:
		finding.Headline = fmt.Sprintf("%d indexers have failed with this error:", sharing)
	case sharing == 1:
		finding.Headline, finding.Detail = fmt.Sprintf("%d indexers have failed, each with an error of its own.", finding.indexers), ""
	default:
		finding.Headline = fmt.Sprintf("%d indexers have failed, and %d of them share this error:", finding.indexers, sharing)
	}
	return finding
}

func (f Facts) documents() Finding {
	if len(f.Documents) == 0 {
		return Finding{}
	}
	return Finding{
		State: DocumentsFailed, Severity: Warning, indexers: len(f.Documents),
		Headline: DescribeDocuments(f.Documents), Detail: f.Documents[0].String(),
	}
}

// DescribeDocuments sums up the failed documents of one or more indexers.
func DescribeDocuments(failed []FailedDocuments) string {
	var documents int64
	for _, x := range failed {
		documents += x.Count
	}
	where := text.Count(len(failed), "indexer")
	if len(failed) == 1 {
		where = failed[0].Indexer
	}
	return fmt.Sprintf("%s failed in %s. Running again will not fix that.", text.Count(documents, "document"), where)
}

func (f Facts) retrying() Finding {
	if f.Retrying.Indexers == 0 {
		return Finding{}
	}
	return Finding{
		State: Retrying, Severity: Warning, Detail: f.Retrying.Longest + ": " + f.Retrying.Why,
		Headline: subject(f.Retrying.Indexers, "is", "are") + " waiting to try again after a run that failed.",
	}
}

func (f Facts) late() Finding {
	if f.Late.Indexers == 0 || !f.CanWork() {
		return Finding{}
	}
	return Finding{
		State: Delayed, Severity: Warning, indexers: f.Late.Indexers, Detail: f.Late.Longest + ": " + f.Late.Why,
		Headline: fmt.Sprintf("%s waited for more than %s, and not for the budget.", subject(f.Late.Indexers, "has", "have"), budget.Human(LateAfter)),
	}
}
