// Package names reads lists of indexer names and globs, and matches them against a service's indexers.
package names

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// MaxPatterns bounds the names and globs in one request. The largest service holds 3,000 indexers.
const MaxPatterns = 5000

var (
	nameForm = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	globForm = regexp.MustCompile(`^[\w.*?\[\]^-]+$`)
)

// maxName is Azure's limit on the length of a name.
const maxName = 128

// IsName reports whether text could be an indexer's name.
func IsName(text string) bool { return len(text) <= maxName && nameForm.MatchString(text) }

// IsGlob reports whether a pattern has wildcards.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// ParsePatterns splits lists of names and globs on commas, semicolons, spaces and lines, and drops
// repeats. It also reads a JSON array, quotes and the dashes of a YAML list, as workflows produce them.
func ParsePatterns(lists ...string) ([]string, error) {
	var patterns []string
	seen := map[string]bool{}
	for _, list := range lists {
		for field := range strings.FieldsFuncSeq(trimListBrackets(list), isSeparator) {
			pattern := strings.ReplaceAll(field, "[!", "[^")
			if pattern == "-" || seen[pattern] {
				continue
			}
			if !IsName(pattern) && !isValidGlob(pattern) {
				return nil, fmt.Errorf("%.60q is neither an indexer's name (up to %d letters, digits, dashes and underscores) nor a glob such as tenant-*", field, maxName)
			}
			if len(patterns) == MaxPatterns {
				return nil, fmt.Errorf("more than %d names; use a glob such as tenant-*", MaxPatterns)
			}
			seen[pattern] = true
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;\"'\ufeff", r) }

// trimListBrackets removes the brackets around a list such as ["a", "b"]. A glob such as [ab]*[12] is unchanged.
func trimListBrackets(list string) string {
	inner, opens := strings.CutPrefix(strings.TrimSpace(list), "[")
	inner, closes := strings.CutSuffix(inner, "]")
	if opens && closes && strings.IndexByte(inner, '[') <= strings.IndexByte(inner, ']') && (strings.Contains(inner, "[") || !strings.Contains(inner, "]")) {
		return inner
	}
	return list
}

func isValidGlob(pattern string) bool {
	_, err := path.Match(pattern, "")
	// A glob that also looks like a list in brackets is ambiguous, so it is not valid.
	return err == nil && len(pattern) <= maxName && IsGlob(pattern) && globForm.MatchString(pattern) && trimListBrackets(pattern) == pattern
}

// NotFoundError is a name or glob that matches no indexer.
type NotFoundError struct {
	Pattern string
	Near    []string
}

func (e *NotFoundError) Error() string {
	text := fmt.Sprintf("the service has no indexer named %q", e.Pattern)
	if IsGlob(e.Pattern) {
		text = fmt.Sprintf("no indexer matches %q", e.Pattern)
	}
	if len(e.Near) > 0 {
		text += "; did you mean " + strings.Join(e.Near, ", ") + "?"
	}
	return text
}

// Match returns the indexers of the fleet that the patterns name, each once, in the patterns' order.
// Case matters only to choose between names that differ in nothing else. A pattern that matches
// nothing is a *NotFoundError.
func Match(patterns, fleet []string) ([]string, error) {
	folded := make([]string, len(fleet))
	exact := make(map[string]int, len(fleet))
	for i, name := range fleet {
		folded[i], exact[name] = strings.ToLower(name), i
	}
	var matched []string
	taken := make([]bool, len(fleet))
	take := func(i int) {
		if !taken[i] {
			taken[i], matched = true, append(matched, fleet[i])
		}
	}
	for _, pattern := range patterns {
		i, found := exact[pattern]
		if found {
			take(i)
			continue
		}
		lower := strings.ToLower(pattern)
		for i, name := range folded {
			if ok, _ := path.Match(lower, name); ok {
				found = true
				take(i)
			}
		}
		if !found {
			return nil, &NotFoundError{Pattern: pattern, Near: Nearest(pattern, fleet)}
		}
	}
	return matched, nil
}

// Nearest returns up to three of the known names that a word or glob could be a misspelling of,
// the closest first. Case is ignored.
func Nearest(word string, known []string) []string {
	stem := strings.ToLower(strings.Trim(word, "*?"))
	distance := map[string]int{}
	var near []string
	for _, name := range known {
		lower := strings.ToLower(name)
		d := levenshtein.ComputeDistance(stem, lower)
		if IsGlob(word) {
			d = min(d, levenshtein.ComputeDistance(stem, lower[:min(len(stem), len(lower))]))
		}
		if d <= max(2, len(stem)/2) && d < len(stem) || strings.Contains(lower, stem) {
			distance[name], near = d, append(near, name)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distance[a]-distance[b], strings.Compare(a, b)) })
	return near[:min(3, len(near))]
}
