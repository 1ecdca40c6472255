package tick

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"indexgate/internal/dispatch"
	"indexgate/internal/rules"
	"indexgate/internal/state"
	"indexgate/internal/store"
)

// timerTicks is how often the fleet is listed while a rule has a timer, so that a new indexer gets one.
const timerTicks = 5

// fireTimers adds a trigger for each timer that is due. The timer moves on in the same write, so a
// restart or a second process fires none twice.
func (t *tick) fireTimers(ctx context.Context) {
	now := t.Now()
	var due []*dispatch.Item
	for i := range t.Items {
		if it := &t.Items[i]; it.Record.TimerDue(now) && it.Record.Timer.Matches(t.Rules.For(it.Record.Indexer)) {
			due = append(due, it)
		}
	}
	t.Gate.Each(len(due), func(i int) {
		err := t.Write(ctx, due[i], func(r *state.Record) error {
			if !r.TimerDue(now) {
				return store.ErrUnchanged
			}
			r.FireTimer(t.Rules.For(r.Indexer).Priority, now)
			return nil
		})
		if err != nil && !errors.Is(err, dispatch.ErrOvertaken) {
			t.Log.Warn("a timer is left to a later tick", "indexer", due[i].Record.Indexer, "error", err)
		}
	})
}

// setTimers gives each enabled indexer the timer that the rules ask for, and takes away any other.
func (t *tick) setTimers(ctx context.Context) error {
	timed := t.Rules.HasTimers()
	if t.TimersSet.Revision == t.RulesRevision && (!timed || t.Ticks-t.TimersSet.Tick < timerTicks) {
		return nil
	}
	done := state.TimersSet{Tick: t.Ticks, Revision: t.RulesRevision}
	wanted := map[string]rules.Effective{}
	if timed {
		enabled, err := t.enabledIndexers()
		if err != nil {
			return fmt.Errorf("set the timers: %w", err)
		}
		for _, name := range enabled {
			if rule := t.Rules.For(name); rule.Every > 0 {
				wanted[name] = rule
			}
		}
	}
	for _, it := range t.fleet {
		if rule := wanted[it.Record.Indexer]; it.Record.Timer.Matches(rule) {
			delete(wanted, it.Record.Indexer)
		} else {
			wanted[it.Record.Indexer] = rule
		}
	}
	for _, item := range t.damaged {
		delete(wanted, item.Name)
	}
	changed, now := slices.Sorted(maps.Keys(wanted)), t.Now()
	shares := spread(changed, wanted)
	err := t.Gate.TryEach(ctx, len(changed), func(ctx context.Context, i int) error {
		_, err := t.DB.UpdateRecord(ctx, changed[i], func(r *state.Record) error {
			if rule := wanted[changed[i]]; !r.Timer.Matches(rule) {
				r.SetTimer(rule, shares[i], now)
				return nil
			}
			return store.ErrUnchanged
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("set the timers: %w", err)
	}
	return t.change(ctx, func(s *state.Service) { s.TimersSet = done })
}

// spread gives the indexers that share an interval evenly spaced shares of it.
func spread(indexers []string, rule map[string]rules.Effective) []float64 {
	total, shares := map[time.Duration]float64{}, make([]float64, len(indexers))
	for i, name := range indexers {
		shares[i] = total[rule[name].Every]
		total[rule[name].Every]++
	}
	for i, name := range indexers {
		shares[i] /= total[rule[name].Every]
	}
	return shares
}

// enabledIndexers lists their names in order.
func (t *tick) enabledIndexers() (enabled []string, err error) {
	azure, cancel := context.WithTimeout(t.Azure, dispatch.RequestLimit)
	defer cancel()
	fleet, err := t.Gate.Search.Indexers(azure)
	for _, x := range fleet {
		if !x.Disabled {
			enabled = append(enabled, x.Name)
		}
	}
	slices.Sort(enabled)
	return enabled, err
}
