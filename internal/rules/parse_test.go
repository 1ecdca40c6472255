package rules_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"indexgate/internal/rules"
)

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	const clean = "rules:\n  - indexers: a, b-*\n    every: 90m\n    daily-cap: 1h\n    paused: true\n"
	const want = `{"rules":[{"indexers":["a","b-*"],"every":"1h30m","daily-cap":"1h","paused":true}]}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":                     clean,
		"byte-order mark and CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":                    utf16,
		"a comment in Windows-1252": "# caf\xe9\n" + clean,
		"no-break spaces":           strings.ReplaceAll(clean, " ", "\u00a0"),
		"document markers":          "---\n" + clean + "---\n",
		"other cases and spellings": "Rules:\n- Indexers: a; b-*\n  EVERY: 1,5 Hours\n  dailyCap: PT1H\n  Paused: Yes\n",
		"a bare list":               "- indexers:\n    - a\n    - b-*, a\n  every: ' 90 min '\n  daily_cap: 60m\n  paused: 'true'",
		"JSON with tabs":            "{\n\t\"$schema\": \"x\",\n\t\"rules\": [\n\t\t{\"indexers\": [\"a\", \"b-*\"], \"every\": \"90m\", \"daily-cap\": \"1h\", \"paused\": true}\n\t]\n}",
		"aliases and merges":        "rules:\n- <<: {every: &hour 1h, paused: true}\n  indexers: a b-*\n  daily-cap: *hour\n  every: 90m\n",
	} {
		if got := toJSON(t, parse(t, text)); got != want {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestABadFileNamesItsLineAndField(t *testing.T) {
	const rule = "rules:\n  - indexers: a\n    "
	for text, want := range map[string]string{
		"":                                   `the file is empty; to remove every rule, write "rules: []"`,
		"# nothing\n---\n":                   "the file is empty",
		"rules:\n":                           "line 1: rules: there is no list of rules",
		"{}":                                 "line 1: rules: there is no list of rules",
		"hello":                              `line 1: the file must begin with "rules:"`,
		"rule: []":                           "line 1: rule: there is no such field; did you mean rules?",
		"rules:\n  indexers: a":              "line 2: rules: this must be a list",
		"rules:\n- indexers: a\nevery: 1h":   "line 3: every: there is no such field; it belongs in a rule",
		"rules: []\n---\nrules: []":          "line 2: a second YAML document begins here",
		"rules:\n  - a":                      "line 2: a rule must be a set of fields",
		"rules:\n  - every: 1h":              "line 2: indexers: this field is missing",
		"rules:\n  - indexers: []":           "line 2: indexers: this names no indexer",
		"rules:\n  - indexers:\n    - a/b":   `line 3: indexers: "a/b" is neither`,
		"rules:\n  - indexers: *-sql":        `needs quotes, as in "*-sql"`,
		"rules:\n  - indexers: *\n":          `needs quotes, as in "*-sql"`,
		"rules:\n\t- indexers: a":            "indent with spaces, not tabs",
		"rules:\n- &a {indexers: a, <<: *a}": "nested more than 8 deep",
		rule + "evry: 1h":                    "line 3: evry: there is no such field; did you mean every?",
		rule + "cap: 1h":                     "line 3: cap: there is no such field; did you mean daily-cap?",
		rule + "colour: red":                 "line 3: colour: there is no such field; use indexers, every,",
		rule + "every: 1h\n    Every: 2h":    "line 4: every: this is already set on line 3",
		rule + "every: 1h\n   weight: 2":     "line 4: this is not valid YAML or JSON",
		rule + "every:":                      "line 3: every: the value is missing",
		rule + "every: [1h]":                 "line 3: every: this takes a single value",
		rule + "every: 15":                   `line 3: every: "15" has no unit`,
		rule + "every: 59s":                  `line 3: every: "59s" is out of range: use 1 minute to 30 days`,
		rule + "every: 30d1s":                `line 3: every: "30d1s" is out of range`,
		rule + "daily-cap: 0":                `line 3: daily-cap: "0" is out of range`,
		rule + "settle: 2h":                  `line 3: settle: "2h" is out of range`,
		rule + "weight: 0":                   `line 3: weight: "0" is not a number from 0.01 to 1000`,
		rule + "weight: NaN":                 `line 3: weight: "NaN" is not a number`,
		rule + "weight: 1,000":               `line 3: weight: "1,000" is not a number`,
		rule + "paused: maybe":               `line 3: paused: "maybe" is neither true nor false`,
		rule + "priority: high":              `line 3: priority: "high" is not a priority`,
		rule + "start: 2027-01-31 02:00":     `line 3: start: "2027-01-31 02:00" is not a time with a zone`,
		rule + "azure-schedule: 15m":         `line 3: azure-schedule: "15m" is not an interval and a start time`,
		strings.Repeat("#", rules.MaxSize+1): "the file is larger than 2 MiB",
		"- indexers: &a a" + strings.Repeat(",", 100_000) + strings.Repeat("\n- indexers: *a", 30): "with its aliases written out, the file is larger",
		strings.Repeat("- indexers: a b c d e f g h i j\n", rules.MaxPatterns/10+1):                "line 2001: indexers: the file has more than 20000 names",
	} {
		_, err := rules.Parse([]byte(text))
		if _, ok := errors.AsType[*rules.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v; want %s", text, err, want)
		}
	}
}

// Random names of the greatest length are the hardest to compress.
func TestARuleForEachIndexerOfTheLargestServiceFitsAndTwiceAsManyDoNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	file := func(indexers int) []byte {
		var text []byte
		for i := range indexers {
			name := make([]byte, 128)
			for j := range name {
				name[j] = "abcdefghijklmnopqrstuvwxyz0123456789"[random.IntN(36)]
			}
			start := fmt.Sprintf("2026-%02d-%02dT%02d:%02d:00Z", i%12+1, i%28+1, i%24, i%60)
			text = fmt.Appendf(text, "- indexers: %s\n  every: 15m\n  start: %s\n  weight: 2\n  azure-schedule: 15m from %[2]s\n", name, start)
		}
		return text
	}
	if set, err := rules.Parse(file(3000)); err != nil || set.Len() != 3000 {
		t.Errorf("3,000 rules give %d, %v", set.Len(), err)
	}
	if _, err := rules.Parse(file(6000)); err == nil || !strings.Contains(err.Error(), "too large to store") {
		t.Errorf("6,000 rules give %v", err)
	}
}

// Whatever Parse accepts reads back the same from the JSON and the YAML that it is written as.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{layered, "rules: []", `[{indexers: "null", settle: 0.0001s}, {indexers: "007, ?x"}]`, "- &a {indexers: a}\n- <<: *a", `- indexers: "[ab]*, c[12]"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := rules.Parse(data)
		if err != nil {
			if _, ok := errors.AsType[*rules.Error](err); !ok {
				t.Fatalf("%T is not a *rules.Error", err)
			}
			return
		}
		want := toJSON(t, set)
		var stored rules.Set
		if err := json.Unmarshal([]byte(want), &stored); err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		for _, again := range []rules.Set{stored, parse(t, want), parse(t, string(set.YAML()))} {
			if got := toJSON(t, again); got != want {
				t.Fatalf("%s reads back as %s", want, got)
			}
		}
	})
}
