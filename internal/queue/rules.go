package queue

import (
	"context"
	"encoding/json"

	"indexgate/internal/api"
	"indexgate/internal/rules"
)

// Rules returns the rules in force.
func (q *Queue) Rules(ctx context.Context) (rules.Set, error) {
	v, err := q.dispatcher.View(ctx)
	return v.Rules, err
}

// ApplyRules puts rules in force, whether or not the service can be asked which patterns match nothing.
// The next tick sets their timers.
func (q *Queue) ApplyRules(ctx context.Context, set rules.Set) (api.RulesApplied, error) {
	before, err := q.db.SetRules(ctx, set)
	if err != nil {
		return api.RulesApplied{}, err
	}
	applied := api.RulesApplied{Changes: append([]string{}, rules.Diff(before, set)...), Unmatched: []string{}}
	azure, cancel := context.WithTimeout(ctx, listLimit)
	defer cancel()
	if fleet, err := q.gate.List(azure); err != nil {
		applied.Unchecked = err.Error()
	} else {
		applied.Unmatched = append(applied.Unmatched, set.Unmatched(fleet)...)
	}
	file, err := json.Marshal(set)
	if err == nil {
		err = json.Unmarshal(file, &applied) // Its one member is "rules".
	}
	return applied, err
}
