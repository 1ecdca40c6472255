// Package rules reads the rules file, in which users give indexers timers, priorities, weights, caps
// and pauses, and works out what the rules say about one indexer. It does no I/O.
package rules

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// rule gives settings to the indexers that its patterns match.
type rule struct {
	Indexers []string `json:"indexers"`
	settings
}

// label lists a rule's first few patterns.
func (r rule) label() string {
	const shown = 3
	if len(r.Indexers) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(r.Indexers[:shown], ", "), len(r.Indexers)-shown)
	}
	return strings.Join(r.Indexers, ", ")
}

// Set is an ordered list of rules. It never changes, so it is safe for concurrent use.
// The zero value has no rules.
type Set struct {
	rules []rule
	// byPrefix files each pattern under its text up to the first wildcard, in lower case. An indexer
	// is then matched only against the patterns that are filed under a prefix of its name.
	byPrefix map[string][]pattern
}

type pattern struct {
	Source
	folded string
}

// Source is a pattern of a rule. The zero value means that no rule applies.
type Source struct {
	Rule    int // counted from 1
	Pattern string
}

// String gives a phrase such as "rule 3 (tenant-042)".
func (s Source) String() string { return fmt.Sprintf("rule %d (%s)", s.Rule, s.Pattern) }

func newSet(rules []rule) Set {
	s := Set{rules: rules, byPrefix: map[string][]pattern{}}
	for i, r := range rules {
		for _, text := range r.Indexers {
			folded := strings.ToLower(text)
			prefix := folded[:strings.IndexAny(folded+"*", "*?[")]
			s.byPrefix[prefix] = append(s.byPrefix[prefix], pattern{Source{i + 1, text}, folded})
		}
	}
	return s
}

// matching returns the patterns that match an indexer, in the order of their rules.
func (s Set) matching(indexer string) []Source {
	if len(s.rules) == 0 {
		return nil
	}
	name := strings.ToLower(indexer)
	var sources []Source
	for length := range len(name) + 1 {
		for _, p := range s.byPrefix[name[:length]] {
			if matches, _ := path.Match(p.folded, name); matches {
				sources = append(sources, p.Source)
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b Source) int { return a.Rule - b.Rule })
	return sources
}

// For returns what the rules say about an indexer, whose name may be in any case.
// A later rule overrides an earlier one, field by field.
func (s Set) For(indexer string) Effective {
	e := Effective{Weight: 1}
	for _, source := range s.matching(indexer) {
		e.apply(s.rules[source.Rule-1].settings, source)
	}
	return e
}

// Len returns the number of rules.
func (s Set) Len() int { return len(s.rules) }

// HasTimers reports whether any rule sets an interval with "every".
func (s Set) HasTimers() bool {
	return slices.ContainsFunc(s.rules, func(r rule) bool { return r.Every != nil && *r.Every > 0 })
}

// Unmatched returns the patterns that match none of the indexers, each once, in the file's order.
func (s Set) Unmatched(indexers []string) []string {
	seen := map[string]bool{}
	for _, indexer := range indexers {
		for _, source := range s.matching(indexer) {
			seen[source.Pattern] = true
		}
	}
	var unmatched []string
	for _, r := range s.rules {
		for _, text := range r.Indexers {
			if !seen[text] {
				seen[text], unmatched = true, append(unmatched, text)
			}
		}
	}
	return unmatched
}

// MarshalJSON writes {"rules":[...]} with the file's field names. Parse reads it back.
func (s Set) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Rules []rule `json:"rules"`
	}{append([]rule{}, s.rules...)})
}

// UnmarshalJSON reads and checks the rules as Parse does, except for the size that they take in a store.
func (s *Set) UnmarshalJSON(data []byte) error {
	f, err := readFile(data)
	if err == nil {
		*s = newSet(f.rules)
	}
	return err
}

// YAML writes the rules as a file that Parse reads back.
func (s Set) YAML() []byte {
	if len(s.rules) == 0 {
		return []byte("rules: []\n")
	}
	return []byte("rules:\n" + listItems(s.rules, "  "))
}

// listItems writes rules as the items of a YAML list. Names and values come from small alphabets,
// so only the patterns can need quotes.
func listItems(rules []rule, indent string) string {
	var text strings.Builder
	for _, r := range rules {
		indexers := strings.Join(r.Indexers, ", ")
		if !plainText.MatchString(indexers) {
			indexers = `"` + indexers + `"`
		}
		fmt.Fprintf(&text, "%s- indexers: %s\n", indent, indexers)
		for _, f := range fields {
			if value := f.text(r.settings); value != "" {
				fmt.Fprintf(&text, "%s  %s: %s\n", indent, f.name, value)
			}
		}
	}
	return text.String()
}

// plainText matches names that YAML reads as text without quotes. The dash rules out words such as "null".
var plainText = regexp.MustCompile(`^[A-Za-z]\w*-`)
