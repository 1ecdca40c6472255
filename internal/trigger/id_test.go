package trigger

import (
	"testing"

	"indexgate/internal/names"
)

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"docs.0123abcd.9", "a.b.c.0123abcd.18446744073709551615", "docs.0123abcd.09", ".0123abcd.9", "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := ParseID(text)
		if err != nil {
			return
		}
		if id.String() != text || !names.IsName(id.Indexer) || numberOf(id.Number.lane(), id.Number.position()) != id.Number {
			t.Fatalf("%q was read as %+v", text, id)
		}
		if _, _, err := new(Set).State(id.Number); err == nil {
			t.Fatalf("an empty set knows %q", text)
		}
	})
}
