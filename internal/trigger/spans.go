package trigger

import "slices"

// span is the triggers From to To of one lane.
type span struct {
	Lane laneID `json:"l"`
	From uint64 `json:"f"`
	To   uint64 `json:"t"`
}

// spans is a set of triggers. No two spans touch, and a change never writes to the slice it was given.
type spans []span

// count is how many triggers of the lane, after one number and up to another, are in the set.
func (s spans) count(id laneID, after, through uint64) (n uint64) {
	for _, x := range s {
		if from, to := max(x.From, after+1), min(x.To, through); x.Lane == id && from <= to {
			n += to - from + 1
		}
	}
	return n
}

func (s spans) has(id laneID, n uint64) bool { return s.count(id, n-1, n) > 0 }

// next returns the lane's first number after the given one that is not in the set.
func (s spans) next(id laneID, after uint64) uint64 {
	for _, x := range s {
		if x.Lane == id && x.From <= after+1 && after < x.To {
			return x.To + 1
		}
	}
	return after + 1
}

func (s spans) with(added span) spans {
	joined := make(spans, 0, len(s)+1)
	for _, x := range s {
		if x.Lane == added.Lane && x.From <= added.To+1 && added.From <= x.To+1 {
			added.From, added.To = min(added.From, x.From), max(added.To, x.To)
		} else {
			joined = append(joined, x)
		}
	}
	return append(joined, added)
}

func (s spans) without(drop func(span) bool) spans { return slices.DeleteFunc(slices.Clone(s), drop) }
