package gate_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/testkit/searchsim"
)

func (s service) advance(attempt run.Attempt, intend func(run.Attempt) error) (gate.Outcome, error) {
	return s.Advance(s.Context(), gate.AdvanceRequest{Indexer: "docs", Attempt: attempt, Allowed: true, Refresh: s.refresh, SaveIntent: intend})
}

func TestAdvanceStoresItsIntentBeforeEachPost(t *testing.T) {
	s := newService(t, searchsim.Config{}, "docs")
	var intents []run.Phase
	out, err := s.advance(run.Attempt{Reset: true}, func(a run.Attempt) error {
		if sent := s.sim.Requests(); sent[searchsim.KindReset]+sent[searchsim.KindRun] != len(intents) {
			t.Errorf("the intent %q came after its POST", a.Phase)
		}
		intents = append(intents, a.Phase)
		return nil
	})
	if err != nil || out.Attempt.Phase != run.Accepted || !slices.Equal(intents, []run.Phase{run.Resetting, run.Starting}) {
		t.Fatalf("%+v, %v, after %v", out.Attempt, err, intents)
	}
	s.clock.Advance(time.Hour)
	if out, err = s.advance(out.Attempt, nil); err != nil || out.Step.Action != run.Done || out.Step.Cause != run.Finished || out.Step.Entry.Processed != 5 {
		t.Errorf("%+v, %v", out, err)
	}
}

func TestAnIntentThatIsNotStoredPreventsThePost(t *testing.T) {
	s := newService(t, searchsim.Config{}, "docs")
	full := errors.New("the disk is full")
	out, err := s.advance(run.Attempt{}, func(run.Attempt) error { return full })
	if !errors.Is(err, full) || out.Attempt.InFlight() || s.sim.Busy("docs") {
		t.Errorf("%+v, %v", out.Attempt, err)
	}
}

func TestWhatAReplyToTheRunMeans(t *testing.T) {
	for status, want := range map[int]struct {
		phase         run.Phase
		action        run.Action
		fails, denied bool
	}{
		409: {phase: run.Conflict},
		404: {action: run.Done},
		400: {action: run.Done},
		403: {phase: run.Starting, fails: true, denied: true},
		429: {phase: run.Starting, fails: true},
		500: {phase: run.Starting, fails: true},
	} {
		s := newService(t, searchsim.Config{}, "docs")
		s.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Status: status, Body: searchsim.ErrorBody("No.")})
		out, err := s.advance(run.Attempt{}, nil)
		if out.Attempt.Phase != want.phase || out.Step.Action != want.action || (err != nil) != want.fails || gate.Denied(err) != want.denied {
			t.Errorf("after a %d: %+v, %+v, %v", status, out.Attempt, out.Step, err)
		}
	}
}

func TestADisabledIndexerIsNamedAndNeverReset(t *testing.T) {
	for _, accepts := range []bool{false, true} {
		for _, reset := range []bool{false, true} {
			s := newService(t, searchsim.Config{DisabledAcceptsPost: accepts}, "docs")
			s.sim.SetDisabled("docs", true)
			out, _ := s.advance(run.Attempt{Reset: reset}, nil)
			if out.Step.Action == run.Wait {
				s.clock.Advance(11 * time.Minute)
				out, _ = s.advance(out.Attempt, nil)
			}
			if !out.Gone || out.Step.Why != gate.WhyDisabled || len(s.sim.Resets("docs")) > 0 {
				t.Errorf("accepts %t, reset %t: %+v", accepts, reset, out.Step)
			}
		}
	}
}
