package run_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

// story plays an attempt against a history that the test writes, storing it between steps.
type story struct {
	*testing.T
	attempt run.Attempt
	status  run.Status
	// crowdedAt is when the service last kept runs waiting.
	crowdedAt time.Time
}

func newStory(t *testing.T) *story {
	previous := run.Entry{Status: run.Success, Start: noon.Add(-time.Hour), End: noon.Add(-50 * time.Minute)}
	return &story{T: t, status: run.Status{At: noon, Entries: []run.Entry{previous}}}
}

func (s *story) after(d time.Duration) *story {
	s.status.At = s.status.At.Add(d)
	return s
}

// shows adds an entry that began so long after noon.
func (s *story) shows(e run.Entry, began time.Duration) *story {
	e.Start = noon.Add(began)
	if !e.Running() {
		e.End = e.Start
	}
	if s.status.Entries[0].Running() {
		s.status.Entries = s.status.Entries[1:]
	}
	s.status.Entries = append([]run.Entry{e}, s.status.Entries...)
	return s
}

func (s *story) wants(action run.Action) run.Step {
	s.Helper()
	next, step := s.attempt.Next(run.View{Status: s.status, Allowed: true, Fresh: true, CrowdedAt: s.crowdedAt})
	if step.Action != action {
		s.Fatalf("the step is %+v, want action %d; the attempt was %+v", step, action, s.attempt)
	}
	stored, err := json.Marshal(next)
	if s.attempt = (run.Attempt{}); err != nil || json.Unmarshal(stored, &s.attempt) != nil {
		s.Fatalf("the attempt cannot be stored: %s, %v", stored, err)
	}
	return step
}

func (s *story) posts(reply run.Reply) {
	s.Helper()
	s.wants(run.SendRun)
	s.attempt = s.attempt.Replied(reply)
}

func TestOurRunIsFollowedThoughItsStartLooksYearsOld(t *testing.T) {
	s := newStory(t).after(3 * 365 * 24 * time.Hour)
	s.posts(run.ReplyAccepted)
	s.shows(run.Entry{Status: run.InProgress}, time.Second).wants(run.Wait)
	s.shows(run.Entry{Status: run.Success}, time.Second).wants(run.Done)
}

func TestThePreviousRunAndResetsDoNotCount(t *testing.T) {
	s := newStory(t)
	s.posts(run.ReplyAccepted)
	s.after(time.Second).wants(run.Wait)
	s.shows(run.Entry{Status: run.ResetEntry}, time.Second).wants(run.Wait)
	if step := s.shows(run.Entry{Status: run.Success, Processed: 7}, 4*time.Second).wants(run.Done); step.Cause != run.Finished || step.Entry.Processed != 7 {
		t.Errorf("the attempt ended with %+v and %+v", step, s.attempt.Progress)
	}
}

func TestARunThatBeganBeforeTheMarkDoesNotCountThoughItShowedLater(t *testing.T) {
	for _, c := range []struct {
		reply run.Reply
		began time.Duration
	}{{run.ReplyAccepted, -time.Second}, {run.ReplyConflict, -time.Second}, {run.ReplyConflict, 500 * time.Millisecond}} {
		s := newStory(t)
		s.posts(c.reply)
		s.after(3*time.Second).shows(run.Entry{Status: run.InProgress}, c.began).wants(run.Wait)
		s.shows(run.Entry{Status: run.Success}, c.began).wants(run.SendRun)
	}
}

func TestOurOwnRunStillCountsIfItShowsAfterAnEarlyOneWasPassedOver(t *testing.T) {
	s := newStory(t)
	s.posts(run.ReplyAccepted)
	s.after(2*time.Minute).shows(run.Entry{Status: run.Success}, -10*time.Second).posts(run.ReplyAccepted)
	s.after(time.Minute).shows(run.Entry{Status: run.Success}, 20*time.Second).wants(run.Done)
}

func TestAfterALongRunThatDidNotCountTheBudgetIsAskedAgain(t *testing.T) {
	s := newStory(t)
	s.posts(run.ReplyConflict)
	s.after(time.Hour).shows(run.Entry{Status: run.Success}, -time.Second).wants(run.AskPermission)
}

func TestAfterAConflictWithNoRunInSightItAsksAgain(t *testing.T) {
	s := newStory(t)
	s.posts(run.ReplyConflict)
	s.after(time.Second).wants(run.SendRun)
}

func TestSomeoneElsesRunAfterTheMarkCounts(t *testing.T) {
	s := newStory(t)
	s.posts(run.ReplyConflict)
	s.after(5*time.Second).shows(run.Entry{Status: run.Success}, 2*time.Second).wants(run.Done)
}

func TestARunOfChosenDocumentsDoesNotCount(t *testing.T) {
	s := newStory(t)
	s.posts(run.ReplyAccepted)
	s.shows(run.Entry{Status: run.Success, Mode: "indexingResetDocs"}, 4*time.Second).wants(run.SendRun)
}

func TestARunThatBeginsAtTheInstantOfTheLastEntryIsRecognised(t *testing.T) {
	s := newStory(t).shows(run.Entry{Status: run.Success}, 0)
	s.posts(run.ReplyAccepted)
	s.wants(run.Wait)
	s.shows(run.Entry{Status: run.Success}, 0).wants(run.Done)
}

func TestOnlyARunAcceptedThreeTimesAndNeverSeenFails(t *testing.T) {
	s := newStory(t)
	for range 10 {
		s.wants(run.SendRun) // and no reply comes
		s.after(5 * time.Second).wants(run.Wait)
		s.after(5 * time.Second)
	}
	for range 10 {
		s.posts(run.ReplyConflict)
		s.after(time.Second).wants(run.Wait)
		s.after(time.Minute)
	}
	for range 3 {
		s.posts(run.ReplyAccepted)
		s.after(5 * time.Minute).wants(run.Wait)
		s.after(5 * time.Minute)
	}
	if step := s.wants(run.Done); step.Cause != run.Failed || !strings.Contains(step.Why, "never appeared") {
		t.Errorf("the attempt ended with %+v", step)
	}
}

func TestARunThatMayStandInTheServicesLineIsNotAskedForAgain(t *testing.T) {
	for name, c := range map[string]struct{ crowdedFor, resentAfter time.Duration }{
		"until the line has had time to clear": {time.Hour, 75 * time.Minute},
		"but not for ever":                     {24 * time.Hour, 3 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.posts(run.ReplyAccepted)
			for waited := time.Minute; waited < c.resentAfter; waited += time.Minute {
				s.crowdedAt = noon.Add(min(waited, c.crowdedFor))
				s.after(time.Minute).wants(run.Wait)
			}
			if !s.attempt.SentAt.Equal(noon) {
				t.Errorf("the POST of noon is now dated %v", s.attempt.SentAt)
			}
			s.after(time.Minute).wants(run.SendRun)
		})
	}
}

func TestAResetIsSentAgainOnlyIfTheHistoryShowsNone(t *testing.T) {
	s := newStory(t)
	s.attempt.Reset = true
	s.wants(run.SendReset)
	s.after(time.Minute).wants(run.SendReset)
	s.shows(run.Entry{Status: run.ResetEntry}, time.Minute).after(time.Minute).wants(run.SendRun)
	if s.attempt.Reset {
		t.Error("the reset is still owed")
	}
}

func TestTheTimeLimitIsContinuedOnlyWithProgress(t *testing.T) {
	for name, c := range map[string]struct {
		state func(int) string
		runs  int
	}{
		"null":          {func(int) string { return "" }, 2},
		"stuck later":   {func(i int) string { return fmt.Sprint(min(i, 3)) }, 4},
		"ever changing": {func(i int) string { return fmt.Sprint(i) }, 50},
	} {
		s := newStory(t)
		for i := 1; i <= c.runs; i++ {
			s.posts(run.ReplyAccepted)
			s.shows(run.Entry{Status: run.TransientFailure, Message: timeLimitMessage, Processed: 9, FinalState: c.state(i)}, s.status.At.Sub(noon)+time.Second).after(budget.SharedRunLimit)
			if i < c.runs {
				s.wants(run.Continue)
			} else if step := s.wants(run.Done); step.Cause != run.Failed || step.Transient || !strings.Contains(step.Why, "time limit") {
				t.Errorf("%s: the attempt ended with %+v", name, step)
			}
		}
	}
}

func TestAnEmptyHistoryIsNoEvidence(t *testing.T) {
	t.Run("an old success does not count after it", func(t *testing.T) {
		s := newStory(t)
		whole := s.status.Entries
		s.status.Entries = nil
		s.posts(run.ReplyAccepted)
		s.status.Entries = whole
		s.after(time.Second).wants(run.Wait)
		s.after(time.Second).wants(run.Wait)
		s.shows(run.Entry{Status: run.Success}, 4*time.Second).wants(run.Done)
	})
	t.Run("an old reset does not confirm ours", func(t *testing.T) {
		s := newStory(t).shows(run.Entry{Status: run.ResetEntry}, -30*time.Minute)
		whole := s.status.Entries
		s.status.Entries, s.attempt.Reset = nil, true
		s.wants(run.SendReset)
		s.status.Entries = whole
		s.after(time.Minute).wants(run.SendReset)
	})
	t.Run("a reset is not sent again for it", func(t *testing.T) {
		s := newStory(t)
		s.attempt.Reset = true
		s.wants(run.SendReset)
		s.status.Entries = nil
		s.after(time.Minute).wants(run.Wait)
	})
	t.Run("each reset that is sent gets the same patience", func(t *testing.T) {
		s := newStory(t)
		s.status.Entries, s.attempt.Reset = nil, true
		for range 2 {
			s.wants(run.SendReset)
			s.after(time.Minute).wants(run.Wait)
			s.after(time.Minute).wants(run.Wait)
		}
	})
}

func TestOneWrongDateCostsNoRun(t *testing.T) {
	for _, wrong := range []time.Duration{30 * time.Minute, 48 * time.Hour, -48 * time.Hour} {
		atMark := newStory(t).after(wrong)
		atMark.posts(run.ReplyAccepted)
		atMark.after(time.Minute-wrong).shows(run.Entry{Status: run.Success}, 4*time.Second)
		for range 2 {
			if next, step := atMark.attempt.Next(run.View{Status: atMark.status, Fresh: true}); step.Action == run.Wait {
				atMark.attempt = next
			}
		}
		atMark.wants(run.Done)

		later := newStory(t)
		later.posts(run.ReplyAccepted)
		later.shows(run.Entry{Status: run.InProgress}, 4*time.Second).after(wrong).wants(run.Wait)
		later.after(time.Minute - wrong).wants(run.Wait)
	}
}

func TestARunThatSomeoneElseStartsWhileWeWaitCounts(t *testing.T) {
	s := newStory(t).shows(run.Entry{Status: run.InProgress}, -time.Minute)
	s.wants(run.Wait)
	s.shows(run.Entry{Status: run.Success}, -time.Minute).after(5*time.Minute).shows(run.Entry{Status: run.InProgress}, 4*time.Minute).wants(run.Wait)
	s.shows(run.Entry{Status: run.Success}, 4*time.Minute).wants(run.Done)
}

func TestTimestampsThatMoveWithEachRunAreNoProgress(t *testing.T) {
	position := func(start time.Time, state string) uint64 {
		return run.Entry{Start: start, FinalState: strings.ReplaceAll(state, "NOW", start.Add(-30*time.Second).Format(time.RFC3339))}.Position()
	}
	for _, c := range []struct {
		first, second string
		progress      bool
	}{
		{`{"LastFullEnumerationStartTime":"2020-01-01T00:00:00Z","NameHighWaterMark":"a"}`, `{"LastFullEnumerationStartTime":"NOW","NameHighWaterMark":"a"}`, false},
		{`{"LastAttemptedEnumerationStartTime":"NOW","NameHighWaterMark":"a"}`, `{"LastAttemptedEnumerationStartTime":"NOW","NameHighWaterMark":"b"}`, true},
		{`{"checked":"NOW","row":7}`, `{"checked":"NOW","row":7}`, false},
		{"2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z", true},
	} {
		if moved := position(noon, c.first) != position(noon.Add(3*time.Hour), c.second); moved != c.progress {
			t.Errorf("from %s to %s: progress is %t", c.first, c.second, moved)
		}
	}
}
