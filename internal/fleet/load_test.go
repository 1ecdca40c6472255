package fleet_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/cost"
	"indexgate/internal/fleet"
	"indexgate/internal/run"
)

var midnight = time.Date(2026, time.November, 3, 0, 0, 0, 0, time.UTC)

// finished is a successful run that took 5 s, and 9 s more for each document.
func finished(documents int64) run.Entry {
	return run.Entry{Status: run.Success, Processed: documents, End: midnight.Add(time.Duration(5+9*documents) * time.Second)}
}

// member has the given entries, oldest first, one every 5 minutes.
func member(source fleet.DataSource, entries ...run.Entry) *fleet.Member {
	for i := range entries {
		shift := time.Duration(i) * 5 * time.Minute
		entries[i].Start, entries[i].End = midnight.Add(shift), entries[i].End.Add(shift)
	}
	slices.Reverse(entries)
	return &fleet.Member{
		Schedule: &fleet.Schedule{Interval: 5 * time.Minute}, Source: source,
		Costs: cost.Model{}.Learn(entries), History: fleet.NewHistory(run.Status{Entries: entries}, midnight),
	}
}

func TestRarerRunsSaveOnlyWhatEachRunRepeats(t *testing.T) {
	blobs, table := fleet.DataSource{Name: "a", Type: "azureblob"}, fleet.DataSource{Name: "a", Type: "azuresql"}
	reset := run.Entry{Status: run.ResetEntry}
	const work = 7*time.Hour + 12*time.Minute // ten documents every 5 minutes
	for name, c := range map[string]struct {
		member       *fleet.Member
		perRun, work time.Duration
	}{
		"idle runs show the overhead":     {member(blobs, finished(0), finished(20), finished(0)), 5 * time.Second, work},
		"runs of two sizes show it":       {member(blobs, finished(5), finished(5), finished(15)), 5 * time.Second, work},
		"runs of one size do not":         {member(blobs, finished(10), finished(10)), time.Second, 288 * 94 * time.Second},
		"nor does a single run":           {member(blobs, finished(10)), time.Second, 288 * 94 * time.Second},
		"the first load is no daily work": {member(blobs, finished(30), finished(0), finished(0)), 5 * time.Second, 0},
		"nor is a pass after a reset":     {member(blobs, finished(0), reset, finished(30), finished(0)), 5 * time.Second, 0},
		"a table is read in full":         {member(table, finished(10), finished(10)), 95 * time.Second, 0},
		"an unknown source looks like it": {member(fleet.DataSource{}, finished(10), finished(10)), 95 * time.Second, 0},
	} {
		want := fleet.Load{PerRun: c.perRun, Work: c.work, Basis: fleet.Measured}
		if got := (fleet.Snapshot{}).LoadOf(c.member); got.PerRun != want.PerRun || (got.Work-want.Work).Abs() > time.Second || got.Basis != want.Basis {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
