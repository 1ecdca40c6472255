package rules

import (
	"fmt"
	"slices"
	"strings"
)

// Diff says in sentences how the rules changed. It is empty if they are the same.
// A rule is recognised by its patterns, so one whose patterns changed is told as removed and added.
func Diff(before, after Set) []string {
	unpaired := map[string][]int{} // the earlier rules, by their patterns
	for i, r := range before.rules {
		unpaired[r.key()] = append(unpaired[r.key()], i)
	}
	var changes []string
	var order []int
	kept := make([]bool, len(before.rules))
	for i, r := range after.rules {
		candidates := unpaired[r.key()]
		if len(candidates) == 0 {
			changes = append(changes, fmt.Sprintf("Added rule %d for %s.", i+1, r.describe()))
			continue
		}
		old := candidates[0]
		unpaired[r.key()], kept[old], order = candidates[1:], true, append(order, old)
		if edits := fieldChanges(before.rules[old].settings, r.settings); len(edits) > 0 {
			changes = append(changes, fmt.Sprintf("Changed rule %d for %s: %s.", i+1, r.label(), strings.Join(edits, "; ")))
		}
	}
	for i, r := range before.rules {
		if !kept[i] {
			changes = append(changes, fmt.Sprintf("Removed the rule for %s.", r.describe()))
		}
	}
	if !slices.IsSorted(order) {
		changes = append(changes, "Changed the order of the rules. A later rule overrides an earlier one.")
	}
	return changes
}

// key is the same for rules that have the same patterns, in any order and case.
func (r rule) key() string {
	return strings.Join(slices.Sorted(strings.SplitSeq(strings.ToLower(strings.Join(r.Indexers, ",")), ",")), ",")
}

func (r rule) describe() string {
	if r.settings == (settings{}) {
		return r.label()
	}
	return fmt.Sprintf("%s (%s)", r.label(), r.settings)
}

func fieldChanges(before, after settings) []string {
	var edits []string
	for _, f := range fields {
		switch was, now := f.text(before), f.text(after); {
		case was == now:
		case was == "":
			edits = append(edits, fmt.Sprintf("%s is now %s", f.name, now))
		case now == "":
			edits = append(edits, fmt.Sprintf("%s was %s and is no longer set", f.name, was))
		default:
			edits = append(edits, fmt.Sprintf("%s was %s and is now %s", f.name, was, now))
		}
	}
	return edits
}
