package run

import (
	"cmp"
	"slices"

	"indexgate/internal/budget"
	"indexgate/internal/text"
)

// A summary keeps this many errors, and this many warnings.
const (
	keptErrors   = 5
	keptWarnings = 2
)

// Summary sums up one run, or the runs of one attempt. It can be stored, and its times are Unix seconds.
type Summary struct {
	Start     int64 `json:"start,omitempty"`
	End       int64 `json:"end,omitempty"`
	Processed int64 `json:"docs,omitempty"`
	// Failed counts the documents that are still failed. Azure does not retry them, so the failures of earlier runs
	// stay in the count until a later run has processed as many documents. Earlier is how many came from those runs.
	Failed   int64          `json:"failed,omitempty"`
	Earlier  int64          `json:"earlier,omitempty"`
	Cause    Cause          `json:"cause,omitempty"` // why the last run ended
	Errors   []DocumentNote `json:"errors,omitempty"`
	Warned   int64          `json:"warned,omitempty"`
	Warnings []DocumentNote `json:"warnings,omitempty"`
	// EmptyPass means that a full pass found no documents.
	EmptyPass bool `json:"emptyPass,omitempty"`
}

// Add returns the summary with the run that a step has judged. Other steps leave it as it is.
func (s Summary) Add(step Step) Summary {
	if step.Entry.Status == "" {
		return s
	}
	if s.Cause == "" {
		s = step.Before.carryOver()
	}
	s = s.with(step.Entry, step.Cause)
	s.EmptyPass = step.FullPass && step.Cause == Finished && s.Processed+s.Failed == 0
	return s
}

// carryOver returns what the next run inherits from s: the failed documents, and whether s left work.
func (s Summary) carryOver() Summary {
	return Summary{Cause: s.Cause, Failed: s.Failed, Earlier: s.Failed, Errors: s.Errors}
}

func (s Summary) with(e Entry, cause Cause) Summary {
	// A run that carries on from another reads other documents, so it cannot have redone those that failed.
	if !s.Cause.LeavesWork() && e.Documents() >= s.Failed {
		s.Failed, s.Earlier, s.Errors = 0, 0, nil
	}
	s.Start, s.End, s.Cause = cmp.Or(s.Start, e.Start.Unix()), e.Ended().Unix(), cause
	s.Processed, s.Failed, s.Warned = s.Processed+e.Processed, s.Failed+e.Failed, s.Warned+e.Warned
	s.Errors, s.Warnings = firstNotes(e.Errors, s.Errors, keptErrors), firstNotes(e.Warnings, s.Warnings, keptWarnings)
	return s
}

func firstNotes(newer, older []DocumentNote, most int) []DocumentNote {
	notes := slices.Concat(newer, older)
	return notes[:min(len(notes), most)]
}

// Concerns returns a clause for each problem that a user should know of, even if Azure calls the runs a success.
func (s Summary) Concerns() []string {
	var concerns []string
	if s.Failed > 0 {
		concern := text.Count(s.Failed, "document") + " failed"
		if s.Earlier == s.Failed {
			concern += " in an earlier run"
		}
		concern += ", and running again will not fix that: fix the cause, then write or reset the documents again"
		concerns = append(concerns, concern+quoteFirst(s.Errors))
	}
	if s.Warned > 0 {
		concerns = append(concerns, "Azure gave "+text.Count(s.Warned, "warning")+", so content may have been skipped"+quoteFirst(s.Warnings))
	}
	if s.EmptyPass {
		concerns = append(concerns, "the full pass found no documents: check the data source's container, folder and query")
	}
	return concerns
}

func quoteFirst(notes []DocumentNote) string {
	if len(notes) == 0 {
		return ""
	}
	return " (the first: " + notes[0].Message + ")"
}

// RecentRuns is the part of an indexer's history that is stored. It includes runs that others started.
type RecentRuns struct {
	Last Summary `json:"last,omitzero"`
	// EarlierSuccess is the last run that finished its work, unless that is Last.
	EarlierSuccess Summary `json:"earlierSuccess,omitzero"`
}

// LastSuccess is the newest run that finished its work. Its Cause is empty if none is known.
func (o RecentRuns) LastSuccess() Summary {
	if o.Last.Cause == Finished {
		return o.Last
	}
	return o.EarlierSuccess
}

// With returns the recent runs after a newer run.
func (o RecentRuns) With(s Summary) RecentRuns {
	if s.Cause == Finished {
		return RecentRuns{Last: s}
	}
	return RecentRuns{Last: s, EarlierSuccess: o.LastSuccess()}
}

// Learn adds the finished runs that are newer than Last. It stops before a run that the quota may have
// stopped, if a later reading can still settle that.
func (o RecentRuns) Learn(entries []Entry, w budget.Watch) RecentRuns {
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Running() || e.Ended().Unix() <= o.Last.End && o.Last.Cause != "":
		case e.IsFullReset():
			o.Last.Failed, o.Last.Earlier, o.Last.Errors = 0, 0, nil
		case e.CatchesUp():
			cause := Judge(e, w)
			if cause.ByQuota() && !EndedByQuota(e, w) {
				cause = Finished
			}
			if evidence := w.EvidenceAt(e.Ended(), 0); cause == Finished && evidence == budget.TooEarly {
				return o
			} else if cause == Finished && evidence != budget.HadBudget && !w.Lockout.StartUnknown {
				cause = InDoubt
			}
			o = o.With(o.Last.carryOver().with(e, cause))
		case e.redoesChosenDocuments() && e.Succeeded() && e.Processed-e.Failed >= o.Last.Failed: // Reset Docs has redone them
			o.Last.Failed, o.Last.Earlier, o.Last.Errors = 0, 0, nil
		}
	}
	return o
}
