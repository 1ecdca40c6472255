package queue

import (
	"testing"

	"indexgate/internal/names"
)

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"docs.0123abcd.9", "a.b.c.0123abcd.18446744073709551615", "docs.0123abcd.09", ".0123abcd.9", "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := parseID(text)
		if err != nil {
			return
		}
		if id.String() != text || !names.IsName(id.indexer) || sequenceOf(id.sequence.lane(), id.sequence.number()) != id.sequence {
			t.Fatalf("%q was read as %+v", text, id)
		}
		if _, _, err := new(record).stateOf(id.sequence); err == nil {
			t.Fatalf("an empty record knows %q", text)
		}
	})
}
