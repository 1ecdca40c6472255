package dashboard

import (
	"path"
	"slices"
	"strings"

	"indexgate/internal/names"
)

// maxFindTerms bounds the work of one search, since each term is tried on every indexer.
const maxFindTerms = 100

// finder is the lower-case terms of a search. A glob must match a whole name, and any other term may
// be a part of one. With no terms it matches every name.
type finder []string

func newFinder(find string) finder {
	terms, err := names.ParsePatterns(strings.ToLower(find))
	if err != nil { // a part of a name, such as "-eu", or a folder
		return finder{strings.ToLower(find)}
	}
	return terms[:min(len(terms), maxFindTerms)]
}

func (f finder) matches(name string) bool {
	name = strings.ToLower(name)
	return len(f) == 0 || slices.ContainsFunc(f, func(term string) bool {
		if !names.IsGlob(term) {
			return strings.Contains(name, term)
		}
		matched, _ := path.Match(term, name) // A malformed glob matches nothing.
		return matched
	})
}

// narrow returns the items whose names match.
func (f finder) narrow[Item any](items []Item, name func(Item) string) []Item {
	if len(f) == 0 {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !f.matches(name(item)) })
}
