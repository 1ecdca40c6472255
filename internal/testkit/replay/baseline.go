package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/testkit/searchsim"
)

const (
	// quickLook is how often the debounce and serial baselines look at their jobs.
	quickLook = 5 * time.Second
	// smallFloor is the share of the quota that the baselines with a setting keep for urgent triggers.
	smallFloor = 0.02
	// mostDebounces is how many of its intervals a debounce may put a run off for.
	mostDebounces = 10
)

var (
	// Ungated starts a run for each trigger, while any budget is left.
	Ungated = simple{period: tick}.named("ungated")
	// NoQuota is a reference and not a baseline: a run at once for each trigger, with no quota and no look-back.
	NoQuota = Policy{Name: "no-quota", open: simple{period: time.Second}.open, unlimited: true}
)

// Baselines are the policies that indexgate is measured against.
func Baselines() []Policy {
	all := []Policy{Ungated, simple{period: tick, floor: 0.10}.named("threshold")}
	for _, minutes := range []int{5, 15, 30, 60, 120, 240} {
		all = append(all, simple{period: tick, floor: smallFloor, cooldown: time.Duration(minutes) * time.Minute}.named(fmt.Sprintf("cooldown-%dm", minutes)))
	}
	for _, seconds := range []int{30, 120, 300, 900, 3600} {
		all = append(all, Debounce(time.Duration(seconds)*time.Second))
	}
	for _, width := range []int{1, 2, 4} {
		all = append(all, simple{period: quickLook, floor: smallFloor, width: width}.named(fmt.Sprint("serial-", width)))
	}
	for _, hours := range []int{1, 2, 4, 8, 24} {
		all = append(all, staggeredEvery(time.Duration(hours)*time.Hour))
	}
	return all
}

// Debounce starts a run once its indexer has had no trigger for the quiet time.
func Debounce(quiet time.Duration) Policy {
	return simple{period: quickLook, floor: smallFloor, debounce: quiet}.named(fmt.Sprintf("debounce-%ds", quiet/time.Second))
}

// simple describes a baseline that keeps one job for each indexer. An urgent job skips all its limits.
type simple struct {
	period   time.Duration // between looks at the jobs
	floor    float64       // the share of the quota at which jobs are held
	cooldown time.Duration // the least time between two starts of an indexer
	debounce time.Duration // the least time since its last trigger
	width    int           // the most runs in flight, or zero for any number
}

func (b simple) named(name string) Policy { return Policy{Name: name, open: b.open} }

func (b simple) open(s *stage) (player, error) {
	return &jobQueue{stage: s, limits: b, jobs: make([]job, len(s.workload.Indexers))}, nil
}

// job is what a simple baseline knows of one indexer.
type job struct {
	waiting, urgent bool
	first, last     time.Duration // when its triggers came
	coolsAt         time.Duration
}

// jobQueue plays a simple baseline. It is handed the true budget, and makes no requests.
type jobQueue struct {
	*stage
	limits   simple
	jobs     []job // by indexer
	waiting  []int // oldest first
	inFlight []int
}

func (q *jobQueue) period() time.Duration { return q.limits.period }

func (q *jobQueue) trigger(_ context.Context, indexer int, urgent bool) error {
	now, j := q.elapsed(), &q.jobs[indexer]
	q.enqueue(indexer, now)
	j.last, j.urgent = now, j.urgent || urgent
	if q.limits.width > 0 {
		q.collect()
	}
	if q.start(indexer, now, q.sim.Remaining()) {
		q.waiting = slices.DeleteFunc(q.waiting, func(i int) bool { return i == indexer })
	}
	return nil
}

func (q *jobQueue) tick(context.Context) error {
	if len(q.waiting)+len(q.inFlight) == 0 || q.refilling() {
		return nil
	}
	q.collect()
	if now, remaining := q.elapsed(), q.sim.Remaining(); remaining > 0 {
		q.waiting = slices.DeleteFunc(q.waiting, func(indexer int) bool { return q.start(indexer, now, remaining) })
	}
	return nil
}

func (q *jobQueue) enqueue(indexer int, first time.Duration) {
	if j := &q.jobs[indexer]; !j.waiting {
		j.waiting, j.first, q.waiting = true, first, append(q.waiting, indexer)
	}
}

// collect forgets the runs that have ended, and queues again those that left work undone.
func (q *jobQueue) collect() {
	q.inFlight = slices.DeleteFunc(q.inFlight, func(indexer int) bool {
		if q.sim.Busy(q.name(indexer)) {
			return false
		}
		if q.sim.Pending(q.name(indexer)) > 0 {
			q.enqueue(indexer, q.jobs[indexer].first)
		}
		return true
	})
}

// start asks for the job's run if the limits allow it, and reports whether the service accepted.
func (q *jobQueue) start(indexer int, now, remaining time.Duration) bool {
	j, limits := &q.jobs[indexer], &q.limits
	held := now < j.coolsAt ||
		now < min(j.last+limits.debounce, j.first+mostDebounces*limits.debounce) ||
		limits.width > 0 && len(q.inFlight) >= limits.width ||
		float64(remaining) <= limits.floor*q.workload.QuotaSeconds*float64(time.Second)
	if remaining == 0 || held && !j.urgent || !q.sim.StartRun(q.name(indexer)) {
		return false
	}
	j.waiting, j.urgent, j.coolsAt = false, false, now+limits.cooldown
	if !slices.Contains(q.inFlight, indexer) {
		q.inFlight = append(q.inFlight, indexer)
	}
	return true
}

// staggered leaves the runs to Azure's schedules, evenly spread. An urgent change also starts one,
// which is tried again on each tick if the indexer was busy or the budget spent.
type staggered struct {
	*stage
	owed []int
}

func staggeredEvery(interval time.Duration) Policy {
	return Policy{Name: fmt.Sprintf("staggered-%dh", interval/time.Hour), open: func(s *stage) (player, error) {
		fleet := time.Duration(len(s.workload.Indexers))
		for i := range s.workload.Indexers {
			offset := (interval / fleet * time.Duration(i)).Truncate(time.Second)
			s.sim.SetSchedule(s.name(i), searchsim.Schedule{Interval: interval, Start: epoch.Add(offset)})
		}
		return &staggered{stage: s}, nil
	}}
}

func (s *staggered) trigger(_ context.Context, indexer int, urgent bool) error {
	if urgent && !s.start(indexer) {
		s.owed = append(s.owed, indexer)
	}
	return nil
}

func (s *staggered) tick(context.Context) error {
	if !s.refilling() {
		s.owed = slices.DeleteFunc(s.owed, s.start)
	}
	return nil
}

func (*staggered) period() time.Duration { return tick }

func (s *staggered) start(indexer int) bool {
	return s.sim.Remaining() > 0 && s.sim.StartRun(s.name(indexer))
}

// refilling reports whether this is the second of a refill, which a baseline sees only at its next tick.
func (s *stage) refilling() bool { return s.elapsed()%budget.Window == 0 }
