package verify

import (
	"cmp"
	"net/http"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/search"
)

const (
	// rounding allows for the Date header, which has whole seconds.
	rounding = 2 * time.Second
	// longEnough is how long a run must have gone on for a figure that has not moved to mean something.
	longEnough = 2 * time.Minute
	// measurable is the shortest run whose charge can be told from rounding.
	measurable = 10 * time.Second

	noFigure = "the indexer's status gives no usedSeconds, or the window turned"
)

var runAssumptions = []assumption[observation]{
	{"run-shows", "An accepted run shows in the status within 10 minutes", runShows},
	{"clocks-agree", "A run's startTime and the Date header are on one clock", onceShown(clocksAgree)},
	{"conflict", "A request for a run gets 409 while one is in progress", onceShown(conflict)},
	{"used-in-flight", "usedSeconds includes runs in flight", onceShown(usedInFlight)},
	{"run-charged", "A run costs its length in usedSeconds", onceShown(runCharged)},
	{"lockout-refuses", "Once the quota is spent, a new run fails at once and processes nothing", onceShown(lockoutRefuses)},
}

func onceShown(judge func(observation) finding) func(observation) finding {
	return func(o observation) finding {
		if o.shownAt.IsZero() {
			return notObservable("%s", cmp.Or(o.stopped, "the run never showed"))
		}
		return judge(o)
	}
}

func runShows(o observation) finding {
	switch {
	case !o.shownAt.IsZero():
		return held("it showed within %s", budget.Human(o.shownAt.Sub(o.before.At)))
	case o.stopped != "":
		return notObservable("%s", o.stopped)
	}
	return broken("nothing new showed in %s", budget.Human(o.last.At.Sub(o.before.At)))
}

func clocksAgree(o observation) finding {
	switch start := o.entry.Start; {
	case start.Before(o.before.At.Add(-rounding)):
		return broken("the run is dated %s before it was asked for; unless someone else started it, indexgate may start two runs too many", budget.Human(o.before.At.Sub(start)))
	case start.After(o.shownAt.Add(rounding)):
		return broken("the run is dated %s after it showed", budget.Human(start.Sub(o.shownAt)))
	default:
		return held("the run is dated %s after the request, and before it showed", budget.Human(start.Sub(o.before.At)))
	}
}

func conflict(o observation) finding {
	switch {
	case o.secondAt.IsZero():
		return notObservable("the run was too short to ask again without starting another")
	case search.StatusOf(o.secondErr) == http.StatusConflict:
		return held("%v", o.secondErr)
	case o.secondErr != nil && search.StatusOf(o.secondErr)/100 != 4:
		return notObservable("%v", o.secondErr)
	case o.secondErr != nil:
		return broken("%v", o.secondErr)
	case o.ended() && !o.entry.Ended().After(o.secondAt.Add(rounding)):
		return notObservable("the run ended just before the second request, which started another")
	}
	return broken("the second request was accepted")
}

func usedInFlight(o observation) finding {
	if o.inFlight.At.IsZero() {
		return notObservable("the run was never seen in progress")
	}
	elapsed := budget.Human(o.inFlight.At.Sub(o.shownAt))
	switch charge, known := o.charge(o.inFlight); {
	case !known:
		return notObservable(noFigure)
	case charge > 0:
		return held("it had grown by %s while the run was in progress", budget.Human(charge))
	case o.inFlight.At.Sub(o.shownAt) < longEnough:
		return notObservable("it did not move in %s, but may only lag: name an indexer whose runs last longer", elapsed)
	}
	return broken("it did not move in %s; the budget looks larger than it is while runs are in flight, so keep a larger reserve", elapsed)
}

func runCharged(o observation) finding {
	length := o.entry.Length()
	charge, known := o.charge(o.last)
	switch {
	case !o.ended() || o.stopped != "":
		return notObservable("%s", o.stopped)
	case !known:
		return notObservable(noFigure)
	case length < measurable:
		return notObservable("a run of %s is too short to tell", budget.Human(length))
	}
	verdict := held
	if charge < length/2-time.Second || charge > length*3/2+measurable {
		verdict = broken
	}
	return verdict("a run of %s had cost %s, %s after its end", budget.Human(length), budget.Human(charge), budget.Human(o.last.At.Sub(o.entry.Ended())))
}

func lockoutRefuses(o observation) finding {
	spent := func(b *budget.Budget) bool { return b != nil && b.Exhausted }
	switch {
	case !spent(o.before.Runtime) || !spent(o.last.Runtime):
		return notObservable("the quota was not spent")
	case !o.ended():
		return notObservable("%s", o.stopped)
	case o.entry.Succeeded() || o.entry.Processed > 0:
		return broken("the run ended as %q with %d documents processed", o.entry.Status, o.entry.Processed)
	}
	return held("Azure's words: %s", o.entry.FailureMessage())
}
