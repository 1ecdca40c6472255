package searchsim_test

import (
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func (r *rig) searchableAfter(id searchsim.ChangeID) time.Duration {
	at, ok := r.Searchable(id)
	if !ok {
		return -1
	}
	return at.Sub(midnight)
}

func TestRunWorksThroughTheChangesPresentWhenItBegan(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	first := r.AddChange("docs", 20*time.Second, 2)
	equal(t, "before it begins", r.runFor(3*time.Second), nil)
	second := r.AddChange("docs", 40*time.Second, 4)
	r.elapsed = 5 * time.Second
	late := r.AddChange("docs", time.Second, 1)

	r.elapsed = 54 * time.Second
	equal(t, "first", r.searchableAfter(first), 34*time.Second)
	equal(t, "second, half done", r.searchableAfter(second), -1)
	equal(t, "in flight", *r.status().LastResult,
		entry{Status: "inProgress", Mode: "indexingAllDocs", StartTime: midnight.Add(4 * time.Second), ItemsProcessed: 4, Errors: []searchsim.ItemError{}})

	r.elapsed = time.Hour
	equal(t, "second", r.searchableAfter(second), 74*time.Second)
	equal(t, "late", r.searchableAfter(late), -1)
	equal(t, "pending", r.Pending("docs"), 1)
	equal(t, "runs", r.RunsOf("docs"), []searchsim.Run{{
		Indexer: "docs", Cause: searchsim.ByPost, Ending: searchsim.Finished,
		Requested: midnight, Began: midnight.Add(4 * time.Second), Ended: midnight.Add(74 * time.Second),
		Status: "success", Mode: "indexingAllDocs", Documents: 6, FinalTrackingState: `{"highWaterMark":1}`,
	}})
}

func TestTimeLimitKeepsProgress(t *testing.T) {
	r := newRig(t, searchsim.Config{StartDelay: searchsim.Immediately})
	load := r.AddChange("docs", 3*time.Hour, 1080)
	first := r.runFor(2 * time.Hour)
	equal(t, "status", first.Status, "transientFailure")
	contains(t, first.ErrorMessage, "execution time quota of 120 minutes has been reached")
	second := r.runFor(2 * time.Hour)
	equal(t, "documents", []int{first.ItemsProcessed, second.ItemsProcessed}, []int{719, 361})
	equal(t, "resumes from", second.InitialTrackingState, first.FinalTrackingState)
	equal(t, "state moved", *second.FinalTrackingState != *first.FinalTrackingState, true)
	equal(t, "searchable", r.searchableAfter(load), 3*time.Hour+20*time.Second)
	equal(t, "state after an empty run", r.runFor(time.Hour).FinalTrackingState, second.FinalTrackingState)
}

func TestSourceWithoutChangeTrackingStartsFromNothing(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.AddIndexer(searchsim.Indexer{Name: "docs", NoChangeTracking: true})
	load := r.AddChange("docs", 3*time.Hour, 300)
	for range 3 {
		last := r.runFor(3 * time.Hour)
		equal(t, "documents", last.ItemsProcessed, 200)
		equal(t, "state", last.FinalTrackingState, nil)
	}
	equal(t, "searchable", r.searchableAfter(load), -1)
}

func TestResetCostsOneFullPass(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.AddIndexer(searchsim.Indexer{Name: "docs", FullPass: 30 * time.Minute, Documents: 100})
	r.AddChange("docs", time.Minute, 5)
	r.runFor(10 * time.Second)
	equal(t, "reset", r.send("POST", docs+"/search.reset", "").code, 204)
	equal(t, "the run in flight still shows", r.status().LastResult.Status, "inProgress")
	r.elapsed = time.Hour
	r.Reset("docs")
	equal(t, "entry", r.status().LastResult.Status, "reset")
	equal(t, "owed", r.Pending("docs"), 1)

	pass := r.runFor(time.Hour)
	equal(t, "length", pass.EndTime.Sub(pass.StartTime), 31*time.Minute)
	equal(t, "documents", pass.ItemsProcessed, 105)
	equal(t, "initial state", pass.InitialTrackingState, nil)
	last, _ := r.LastRun("docs")
	equal(t, "full pass", last.FullPass, true)
	equal(t, "documents of the next", r.runFor(time.Hour).ItemsProcessed, 0)
	equal(t, "resets", r.Resets("docs"), []time.Time{midnight.Add(10 * time.Second), midnight.Add(time.Hour)})
}

func TestScriptedOutcomes(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.AddChange("docs", time.Second, 3)
	errs := []searchsim.ItemError{{Key: "a.pdf", Message: "too large", StatusCode: 400}}
	r.Script("docs", searchsim.Outcome{Message: "no connection"}, searchsim.Outcome{Status: "paused"},
		searchsim.Outcome{Mode: searchsim.ModeResetDocs}, searchsim.Outcome{Duration: 3 * time.Hour},
		searchsim.Outcome{Errors: errs})

	failed := r.runFor(time.Minute)
	equal(t, "failure", failed.Status+": "+failed.ErrorMessage, "transientFailure: no connection")
	equal(t, "unknown status", r.runFor(time.Minute).Status, "paused")
	equal(t, "mode in flight", r.runFor(5*time.Second).Mode, "indexingResetDocs")
	r.elapsed += time.Minute
	contains(t, r.runFor(3*time.Hour).ErrorMessage, "120 minutes")
	equal(t, "left undone", r.Pending("docs"), 1)
	partial := r.runFor(time.Minute)
	equal(t, "partial", []any{partial.Status, partial.ItemsProcessed, partial.ItemsFailed, partial.Errors}, []any{"success", 3, 1, errs})
	equal(t, "endings", r.endings(), []searchsim.Ending{"scripted", "scripted", "scripted", "timed-out", "finished"})
}

func TestSchedule(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	yearOne := time.Time{}.Add(7 * time.Minute)
	r.SetSchedule("docs", searchsim.Schedule{Interval: time.Hour, Start: yearOne})
	r.AddChange("docs", 90*time.Minute, 1) // overlaps the second start
	r.elapsed = 3 * time.Hour
	r.SetDisabled("docs", true)
	r.elapsed = 4 * time.Hour
	r.SetDisabled("docs", false)
	r.elapsed = 5 * time.Hour
	r.SetSchedule("docs", searchsim.Schedule{})
	r.elapsed = day
	var starts []time.Duration
	for _, run := range r.Runs() {
		equal(t, "cause", run.Cause, searchsim.BySchedule)
		starts = append(starts, run.Requested.Sub(yearOne.AddDate(2026, 2, 0)))
	}
	equal(t, "starts", starts, []time.Duration{0, 2 * time.Hour, 4 * time.Hour})
}

func TestRunsQueueAndDeletedIndexersGiveUpTheirPlace(t *testing.T) {
	r := newRig(t, searchsim.Config{MaxConcurrent: 1})
	for _, name := range []string{"a", "b", "c", "docs"} {
		r.AddIndexer(searchsim.Indexer{Name: name, Overhead: time.Minute})
		equal(t, "started", r.StartRun(name), true)
	}
	r.elapsed = 30 * time.Second
	equal(t, "queued unseen", r.status().LastResult, nil)
	equal(t, "busy", []bool{r.Busy("docs"), r.StartRun("docs")}, []bool{true, false})
	r.DeleteIndexer("b")
	equal(t, "DELETE", r.send("DELETE", "/indexers/a", "").code, 204)
	r.elapsed = time.Hour
	equal(t, "endings", r.endings(), []searchsim.Ending{"deleted", "finished", "finished"})
	equal(t, "began", r.status().LastResult.StartTime, midnight.Add(90*time.Second))
	equal(t, "used", r.Used(), 146*time.Second)
	equal(t, "gone", r.send("GET", "/indexers('a')/search.status", "").code, 404)
}

func TestTheLookBackRepeatsAChangeThatCameJustBeforeItsRun(t *testing.T) {
	r := newRig(t, searchsim.Config{LookBack: searchsim.LookBack})
	r.AddChange("docs", 20*time.Second, 2)
	r.elapsed = 26 * time.Second
	r.AddChange("docs", 40*time.Second, 4)
	var repeated []int
	for range 3 {
		r.StartRun("docs")
		r.elapsed += time.Hour
		last, _ := r.LastRun("docs")
		repeated = append(repeated, last.RepeatedDocuments)
		equal(t, "pending", r.Pending("docs"), 0)
	}
	equal(t, "documents repeated by each run", repeated, []int{0, 4, 0})
	equal(t, "runtime", r.Used(), (3*10+20+2*40)*time.Second)
}
