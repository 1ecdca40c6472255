package trigger

import (
	"slices"
	"time"
)

// maxTerms bounds the stored terms. Past it, a trigger shares the terms of the one before it.
const maxTerms = 64

// terms is what some triggers ask for beyond their lane. Each keeps its own, so that cancelling one
// changes nothing for another.
type terms struct {
	span
	Awaited  bool          `json:"awaited,omitempty"`
	Estimate time.Duration `json:"estimate,omitempty"`
}

func (s *Set) addTerms(added terms) {
	s.data.Terms = slices.Clone(s.data.Terms)
	for i, last := range slices.Backward(s.data.Terms) {
		if last.Lane != added.Lane {
			continue
		}
		if alike := last.To+1 == added.From && last.Awaited == added.Awaited && last.Estimate == added.Estimate; alike || len(s.data.Terms) >= maxTerms {
			s.data.Terms[i] = terms{span{last.Lane, last.From, added.To}, last.Awaited || added.Awaited, max(last.Estimate, added.Estimate)}
			return
		}
		break
	}
	s.data.Terms = append(s.data.Terms, added)
}

// dropSpentTerms forgets the terms of triggers that have all ended or been cancelled.
func (s *Set) dropSpentTerms() {
	s.data.Terms = slices.DeleteFunc(slices.Clone(s.data.Terms), func(t terms) bool {
		return s.live(t.Lane, max(t.From-1, s.data.Lanes[t.Lane].Ended), t.To) == 0
	})
}
