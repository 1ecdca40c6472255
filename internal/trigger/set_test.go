package trigger_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"indexgate/internal/budget"
	"indexgate/internal/trigger"
)

var start = time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)

// plain is one trigger as a simple list would keep it.
type plain struct {
	trigger.Request
	number    trigger.Number
	state     trigger.State
	why       string
	resetDone bool
	// taken stays set for a cancelled trigger until its run ends, since that run's reset counts for it too.
	taken bool
}

// model applies each change to a Set and to a plain list of triggers.
type model struct {
	set  trigger.Set
	list []*plain
	now  time.Time
	// cutoff was noted when the list had so many triggers, for a run with or without a reset.
	cutoff      trigger.Cutoff
	cutoffAt    int
	cutoffReset bool
	inFlight    bool
}

func (m *model) Add(t *rapid.T) {
	request := trigger.Request{
		Priority: budget.Priority(rapid.IntRange(-1, 1).Draw(t, "priority")),
		Reset:    rapid.Bool().Draw(t, "reset"),
		Awaited:  rapid.Bool().Draw(t, "awaited"),
		Estimate: time.Duration(rapid.IntRange(0, 3).Draw(t, "estimate")) * time.Minute,
		Key:      rapid.SampledFrom([]string{"", "", "a", "b"}).Draw(t, "key"),
	}
	n, added := m.set.Add(request, m.now)
	p := &plain{Request: request, number: n, state: trigger.Waiting}
	for _, first := range slices.Backward(m.list) {
		if request.Key == "" || first.Key != request.Key || first.Reset != request.Reset {
			continue
		}
		if _, _, err := m.set.State(first.number); err == nil && first.state != trigger.Cancelled && first.state != trigger.Failed {
			if added || n != first.number {
				t.Fatalf("the key of %d, which is %s, made %d", first.number, first.state, n)
			}
			return
		}
		p.resetDone = !m.set.NeedsReset(n)
		if first.resetDone && !p.resetDone {
			t.Fatalf("the key of %d asks for a second reset", first.number)
		}
		break
	}
	if !added || slices.ContainsFunc(m.list, func(other *plain) bool { return other.number == n }) {
		t.Fatalf("%+v was not given a new number", request)
	}
	m.list, m.now = append(m.list, p), m.now.Add(time.Second)
}

// Note takes the cutoff for a run, which may begin after more triggers have come.
func (m *model) Note(t *rapid.T) {
	if !m.inFlight {
		m.cutoffReset = rapid.Bool().Draw(t, "with a reset")
		m.cutoff, m.cutoffAt = m.set.Servable(m.cutoffReset, m.now), len(m.list)
	}
}

func (m *model) Take(*rapid.T) {
	if m.inFlight || m.cutoff == nil {
		return
	}
	m.set.Take(m.cutoff, m.now)
	for _, p := range m.list[:m.cutoffAt] {
		if p.state == trigger.Waiting && (m.cutoffReset || !p.needsReset()) {
			p.state, p.taken = trigger.Running, true
		}
	}
	m.cutoff, m.inFlight = nil, true
}

func (m *model) Reset(*rapid.T) {
	if m.inFlight && m.cutoffReset {
		m.set.ResetDone()
		for _, p := range m.list {
			p.resetDone = p.resetDone || p.taken
		}
	}
}

func (m *model) Release(*rapid.T) {
	m.set.Release()
	m.land(trigger.Waiting, "")
}

func (m *model) End(t *rapid.T) {
	why, state := "", trigger.Succeeded
	if rapid.Bool().Draw(t, "fails") {
		why, state = fmt.Sprint("failure at ", len(m.list)), trigger.Failed
	}
	if got, want := m.set.End(nil, trigger.Outcome{Why: why}, m.now), m.land(state, why); got != want {
		t.Fatalf("%d triggers ended, want %d", got, want)
	}
}

func (m *model) land(state trigger.State, why string) (n int) {
	for _, p := range m.list {
		if p.taken = false; p.state == trigger.Running {
			p.state, p.why, n = state, why, n+1
		}
	}
	m.inFlight = false
	return n
}

func (m *model) Cancel(t *rapid.T) {
	if len(m.list) == 0 {
		return
	}
	if p := rapid.SampledFrom(m.list).Draw(t, "trigger"); !p.state.Final() {
		if p.state = trigger.Cancelled; m.set.Cancel(p.number) != nil {
			t.Fatal("the cancellation was refused")
		}
	}
}

func (m *model) CancelAll(t *rapid.T) {
	want := 0
	for _, p := range m.list {
		if !p.state.Final() {
			p.state, want = trigger.Cancelled, want+1
		}
	}
	if got := m.set.CancelAll(); got != want {
		t.Fatalf("%d triggers were cancelled, want %d", got, want)
	}
}

// Store sends the set through its stored form, and checks that changing a copy leaves it alone.
func (m *model) Store(t *rapid.T) {
	stored, err := json.Marshal(m.set)
	other := m.set
	other.Add(trigger.Request{Awaited: true, Key: "a"}, m.now)
	other.End(other.All(), trigger.Outcome{}, m.now)
	again, _ := json.Marshal(m.set)
	if m.set = (trigger.Set{}); err != nil || !bytes.Equal(stored, again) || json.Unmarshal(stored, &m.set) != nil {
		t.Fatalf("the set was %s, and is %s (%v)", stored, again, err)
	}
}

func (p *plain) needsReset() bool { return p.Reset && !p.resetDone }

func (m *model) Check(t *rapid.T) {
	type sum struct {
		count          int
		priority       budget.Priority
		reset, awaited bool
		estimate       time.Duration
	}
	want := map[trigger.State]sum{}
	for _, p := range m.list {
		state, outcome, err := m.set.State(p.number)
		if forgotten := errors.Is(err, trigger.ErrForgotten) && p.state.Final(); !forgotten && (state != p.state || outcome.Why != p.why) {
			t.Fatalf("%d is %s (%s, %v), want %s (%s)", p.number, state, outcome.Why, err, p.state, p.why)
		}
		s := want[p.state]
		if s.count == 0 {
			s.priority = p.Priority
		}
		want[p.state] = sum{s.count + 1, max(s.priority, p.Priority), s.reset || p.needsReset(), s.awaited || p.Awaited, max(s.estimate, p.Estimate)}
	}
	for state, g := range map[trigger.State]trigger.Group{trigger.Waiting: m.set.Waiting(), trigger.Running: m.set.Running()} {
		if got := (sum{g.Count, g.Priority, g.Reset, g.Awaited, g.Estimate}); got != want[state] {
			t.Fatalf("the %s triggers sum to %+v, want %+v", state, got, want[state])
		}
	}
}

func TestASetBehavesLikeAPlainListOfTriggers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { t.Repeat(rapid.StateMachineActions(&model{now: start})) })
}

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestCountersThatContradictEachOtherAreRefused(t *testing.T) {
	for _, stored := range []string{`{"lanes":[{"issued":1,"taken":2}]}`, `{"cancelled":[{"l":9,"f":1,"t":1}]}`} {
		if json.Unmarshal([]byte(stored), new(trigger.Set)) == nil {
			t.Errorf("%s was opened", stored)
		}
	}
}
