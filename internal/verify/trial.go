package verify

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/clock"
	"indexgate/internal/cost"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

const (
	// showsWithin is how long an attempt waits for an accepted run before it asks again.
	showsWithin = 10 * time.Minute
	// chargedWithin is how long the trial waits for an ended run to be charged.
	chargedWithin = 5 * time.Minute
	// safeMargin is how much longer the run must be expected to last for the second request to be
	// sent, since one that comes after its end starts another.
	safeMargin = 15 * time.Second
)

// Trial runs one indexer once, and watches.
type Trial struct {
	Search  *search.Client
	Clock   clock.Clock
	Indexer string
	// Estimate is the run's expected length.
	Estimate time.Duration
	// Log is told of each stage, in plain text.
	Log func(line string)
	// Retry calls try until it succeeds, or until its error is not worth waiting out.
	Retry func(try func() error) error
}

// observation is what a trial saw. Its times are on the service's clock.
type observation struct {
	// stopped says why it ended early, or never began.
	stopped string

	before  run.Status // just before the request
	shownAt time.Time  // zero if the run never showed
	entry   run.Entry  // the run, as last seen
	last    run.Status
	// inFlight is the last status that showed the run in progress.
	inFlight run.Status

	secondAt  time.Time // when the second request was answered, if it was sent
	secondErr error
}

// Untried returns the checks that take a run, each as not observable for the given reason.
func Untried(why string) []Check { return judgeAll(runAssumptions, observation{stopped: why}) }

// Run asks for the run and follows it to its end. The checks are whole even with an error, which means
// that the run could not be started or followed that far.
func (t Trial) Run(ctx context.Context) ([]Check, error) {
	var o observation
	err := t.observe(ctx, &o)
	if err != nil {
		o.stopped = "the trial ended early"
	}
	return judgeAll(runAssumptions, o), err
}

func (t Trial) observe(ctx context.Context, o *observation) (err error) {
	if o.before, err = t.Search.Status(ctx, t.Indexer); err != nil {
		return err
	}
	if _, busy := o.before.InFlight(); busy {
		return fmt.Errorf("%s is running already: try again when it is idle, or name another", t.Indexer)
	}
	if err := t.Search.Run(ctx, t.Indexer); err != nil {
		return err
	}
	t.Log("Asked for one run of " + t.Indexer + ".")
	for looks := 0; !o.over(); looks++ {
		// Close looks at first, to time the run's appearance.
		if err := t.Clock.Sleep(ctx, run.PollInterval(looks/4, t.Estimate)); err != nil {
			return fmt.Errorf("follow the run of %s, which goes on: %w", t.Indexer, err)
		}
		status, err := t.readStatus(ctx, o)
		if err != nil {
			return err
		}
		t.look(ctx, o, status)
	}
	return nil
}

// readStatus waits out an outage once the run has shown. Before that, it would hide how long the run took to show.
func (t Trial) readStatus(ctx context.Context, o *observation) (status run.Status, err error) {
	read := func() error {
		status, err = t.Search.Status(ctx, t.Indexer)
		return err
	}
	if o.shownAt.IsZero() {
		err = read()
	} else {
		err = t.Retry(read)
	}
	return status, err
}

// look takes in a status. The run is known by being new, and not by its time, which is under test.
func (t Trial) look(ctx context.Context, o *observation, status run.Status) {
	o.last = status
	previous, _ := o.before.Latest()
	found := false
	for _, e := range status.Entries {
		if e.IsRun() && e.Start.After(previous.Start) {
			o.entry, found = e, true
		}
	}
	if !found {
		return
	}
	if o.shownAt.IsZero() {
		o.shownAt = status.At
		t.Log("The run shows; following it to its end.")
	}
	if !o.entry.Running() {
		return
	}
	o.inFlight = status
	if o.secondAt.IsZero() && cost.Outstanding(t.Estimate, status.At.Sub(o.before.At), budget.SharedRunLimit) >= safeMargin {
		o.secondErr = t.Search.Run(ctx, t.Indexer)
		o.secondAt = t.Search.Now()
		if search.StatusOf(o.secondErr) != http.StatusConflict {
			t.Log("The second request was not refused, so a second run may follow.")
		}
	}
}

// ended reports whether the run has been seen to end.
func (o observation) ended() bool { return !o.shownAt.IsZero() && !o.entry.Running() }

// over reports whether there is nothing more to wait for.
func (o observation) over() bool {
	if o.shownAt.IsZero() {
		return o.last.At.Sub(o.before.At) >= showsWithin
	}
	charge, known := o.charge(o.last)
	return o.ended() && (!known || charge >= o.entry.Length()/2-time.Second || o.last.At.Sub(o.entry.Ended()) >= chargedWithin)
}

// charge is by how much the indexer's own used figure had grown at a later status.
func (o observation) charge(later run.Status) (time.Duration, bool) {
	a, b := o.before.Runtime, later.Runtime
	if a == nil || b == nil || a.UsedUnknown || b.UsedUnknown || !a.End.Equal(b.End) {
		return 0, false
	}
	return b.Used - a.Used, true
}
