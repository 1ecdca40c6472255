package names_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"indexgate/internal/names"
)

func TestParsePatternsReadsListsAsPeopleTypeThem(t *testing.T) {
	for list, want := range map[string]string{
		"a,b , a;c":          "a b c",
		"\ufeffa\r\n\tb\n":   "a b",
		"- a\n- 'b'\n":       "a b",
		`["a", "t-[12]"]`:    "a t-[12]",
		"[ab]*[12]":          "[ab]*[12]",
		"tenant-[!0]? ,, *x": "tenant-[^0]? *x",
		" ":                  "",
	} {
		if got, err := names.ParsePatterns(list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, %v; want %q", list, got, err, want)
		}
	}
}

func TestParsePatternsRefuses(t *testing.T) {
	var tooMany strings.Builder
	for i := range names.MaxPatterns + 1 {
		fmt.Fprint(&tooMany, " n", i)
	}
	for _, list := range []string{"a/b", "..", "a?x=1", "t-[1", "--json", strings.Repeat("a", 129), tooMany.String()} {
		if got, err := names.ParsePatterns(list); err == nil {
			t.Errorf("%.20q gives %d patterns", list, len(got))
		}
	}
}

func TestMatch(t *testing.T) {
	fleet := []string{"Docs", "docs", "tenant-1", "tenant-2"}
	for patterns, want := range map[string]string{
		"docs":              "docs",
		"TENANT-2 tenant-*": "tenant-2 tenant-1",
		"tenant-3":          `the service has no indexer named "tenant-3"; did you mean tenant-1, tenant-2?`,
		"tenat-*":           `no indexer matches "tenat-*"; did you mean tenant-1, tenant-2?`,
		"x*":                `no indexer matches "x*"`,
		"zzzzzzzz":          `the service has no indexer named "zzzzzzzz"`,
	} {
		names, err := names.Match(strings.Fields(patterns), fleet)
		got := strings.Join(names, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", patterns, got, want)
		}
	}
}

func FuzzParsePatterns(f *testing.F) {
	for _, seed := range []string{"a, b;c\r\nd", `["docs", "tenant-*"]`, "- a\n- b", "[ab]*[12]", "x[!0-9]", "[", "a a", "[[0]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		patterns, err := names.ParsePatterns(list)
		if err != nil {
			return
		}
		for i, pattern := range patterns {
			if names.IsName(pattern) == names.IsGlob(pattern) || slices.Contains(patterns[:i], pattern) || strings.ContainsAny(pattern, "/\\'%, \n") {
				t.Fatalf("%q gave the pattern %q", list, pattern)
			}
		}
		// The Action passes what it has read on to the function, which reads it again.
		if again, err := names.ParsePatterns(patterns...); err != nil || !slices.Equal(again, patterns) {
			t.Fatalf("%q gave %q, and that gives %q, %v", list, patterns, again, err)
		}
	})
}
