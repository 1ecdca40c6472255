package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// FailureGroup is the indexers whose last runs failed for the same cause.
type FailureGroup struct {
	// Message is true of every indexer in the group: a word in which their messages differ is shown as "…".
	Message  string   `json:"message"`
	Indexers []string `json:"indexers"` // by name
	// Messages has each indexer's whole message, in the order of Indexers. It is nil if they all equal Message.
	Messages []string `json:"messages,omitempty"`
}

// MessageOf returns the whole message of the group's i-th indexer.
func (g FailureGroup) MessageOf(i int) string {
	if g.Messages == nil {
		return g.Message
	}
	return g.Messages[i]
}

const omitted = "…"

// GroupFailures gathers the indexers that have a Failure by its cause, the largest group first.
//
// Messages have the same cause if they differ only in the indexer's own name, or in ids, times and
// addresses. Other text in quotes tells causes apart, because that is where Azure puts a skill's
// reply or the name of a field.
func GroupFailures(indexers []IndexerSummary) []FailureGroup {
	failed := slices.DeleteFunc(slices.Clone(indexers), func(x IndexerSummary) bool { return x.Failure == "" })
	slices.SortFunc(failed, func(a, b IndexerSummary) int { return cmp.Compare(a.Indexer, b.Indexer) })
	groups := []FailureGroup{}
	places := map[string]int{}
	for _, x := range failed {
		cause := causeOf(x.Failure, x.Indexer)
		place, known := places[cause]
		if !known {
			place, places[cause] = len(groups), len(groups)
			groups = append(groups, FailureGroup{})
		}
		g := &groups[place]
		g.Indexers, g.Messages = append(g.Indexers, x.Indexer), append(g.Messages, x.Failure)
	}
	for i := range groups {
		g := &groups[i]
		if g.Message = sharedText(g.Messages); !slices.ContainsFunc(g.Messages, func(m string) bool { return m != g.Message }) {
			g.Messages = nil
		}
	}
	slices.SortStableFunc(groups, func(a, b FailureGroup) int { return len(b.Indexers) - len(a.Indexers) })
	return groups
}

// sharedText leaves out the words that differ among messages of one cause, which have equally many words.
func sharedText(messages []string) string {
	shared := strings.Split(messages[0], " ")
	for _, message := range messages[1:] {
		i := 0
		for word := range strings.SplitSeq(message, " ") {
			if word != shared[i] {
				shared[i] = omitted
			}
			i++
		}
	}
	return strings.Join(shared, " ")
}

// causeOf returns a message without the parts that differ between two reports of one fault.
func causeOf(message, indexer string) string {
	// A tenant's number, as in tenant-042, usually names its data source and its index too.
	number := strings.TrimFunc(indexer, func(r rune) bool { return !unicode.IsDigit(r) })
	var cause strings.Builder
	cause.Grow(len(message) + 1)
	var closingQuote rune
	for word := range strings.SplitSeq(message, " ") {
		if len(word) < len(indexer) && isPlainWord(word) { // Most words are, and a fleet's messages have many.
			cause.WriteString(word)
			cause.WriteByte(' ')
			continue
		}
		var quoted bool
		quoted, closingQuote = followQuotes(word, closingQuote)
		switch digits := countDigits(word); {
		case isHTTPStatus(word):
		case digits >= digitsInAnID, !quoted && (digits > 0 || strings.Contains(word, "://")):
			word = omitted
		case len(indexer) > len("the") && strings.Contains(word, indexer): // a shorter name could be an ordinary word
			word = strings.ReplaceAll(word, indexer, omitted)
		case len(number) > 1:
			word = strings.ReplaceAll(word, number, omitted)
		}
		cause.WriteString(word)
		cause.WriteByte(' ')
	}
	return cause.String()
}

// digitsInAnID is how many digits mark a word as a GUID or a timestamp, even in quotes.
const digitsInAnID = 12

func isPlainWord(word string) bool {
	for i := range len(word) {
		if lower := word[i] | ('a' - 'A'); lower < 'a' || lower > 'z' {
			return false
		}
	}
	return true
}

func countDigits(word string) (digits int) {
	for _, r := range word {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits
}

func isHTTPStatus(word string) bool {
	code := strings.Trim(word, `.,:;()'"`)
	return len(code) == 3 && (code[0] == '4' || code[0] == '5') && countDigits(code) == 3
}

// followQuotes reports whether any of a word is in quotes. It takes and returns the quotation mark that
// will close the open quotation, or zero if none is open. An apostrophe after a letter opens nothing.
func followQuotes(word string, closing rune) (quoted bool, stillClosing rune) {
	quoted = closing != 0
	previous := ' '
	for _, r := range word {
		switch {
		case r == closing:
			closing = 0
		case closing != 0 || unicode.IsLetter(previous):
		case r == '\'' || r == '"' || r == '`':
			quoted, closing = true, r
		case r == '‘' || r == '“':
			quoted, closing = true, r+1 // Unicode has each closing mark right after its opening one
		}
		previous = r
	}
	return quoted, closing
}
