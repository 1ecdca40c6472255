package view

import (
	"cmp"
	"encoding/json"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/rules"
	"indexgate/internal/text"
)

// Status lays out whether an indexer's data is searchable.
func Status(x api.Indexer) *Page {
	p := &Page{}
	lead := x.Indexer + " is not up to date"
	if x.UpToDate {
		lead = x.Indexer + " is up to date"
	}
	p.Title("status", lead+".")
	p.Linef("State: %s; %s.", x.State, strings.TrimSuffix(x.Why, "."))
	if x.UpToDateAsOf != nil {
		p.Linef("Searchable: what was written before %s, when its last successful run began.", x.UpToDateAsOf.UTC().Format("Jan 2 15:04:05 UTC"))
	}
	if x.ExpectedDoneAt != nil {
		p.Linef("Expected to be up to date at %s.", Stamp(x.ExpectedDoneAt))
	}
	if r := x.LastRun; r != nil {
		p.Linef("Last run: %s, %s in %s; %s.", Stamp(&r.StartedAt), text.Count(r.DocumentsProcessed, "document"),
			budget.Human(r.EndedAt.Sub(r.StartedAt)), cmp.Or(r.Cause.Describe(), "it is in progress"))
		for _, concern := range r.Summary().Concerns() {
			p.Quote(concern)
		}
	}
	p.Linef("Runtime today: %s.", Human(&x.UsedSeconds))
	var effective rules.Effective
	if json.Unmarshal(x.Rules, &effective) == nil && effective.String() != "" {
		p.Linef("Rules: %s.", effective)
	}
	return p
}

// RulesApplied lays out what applying a file of so many rules has changed.
func RulesApplied(count int, applied api.RulesApplied) *Page {
	p := &Page{}
	if len(applied.Changes) == 0 {
		p.Title("rules", "Nothing changed: the function already had these rules.")
	} else {
		p.Title("rules", "The function now has "+text.Count(count, "rule")+".")
	}
	for _, section := range []struct {
		heading string
		lines   []string
	}{{"Changes", applied.Changes}, {"Patterns that match no indexer", applied.Unmatched}} {
		p.list([]string{section.heading}, section.lines, func(line string) []string { return []string{line} })
	}
	if applied.Unchecked != "" {
		p.Gap()
		p.Linef("The patterns could not be checked against the indexers: %s", applied.Unchecked)
	}
	return p
}
