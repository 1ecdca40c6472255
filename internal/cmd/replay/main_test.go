package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const tiny = `{"name": "tiny <&>", "days": 1, "quotaSeconds": 86400, "lookBackSeconds": 0,
	"indexers": [{"name": "a", "overheadSeconds": 9}], "changes": [[100, 0, 20, 0], [5000, 0, 20, 1]]}`

func write(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write([]byte(text))
	_ = zip.Close()
	path := filepath.Join(t.TempDir(), "workload.json.gz")
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func command(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	return run(t.Context(), args, &out, &errs), out.String(), errs.String()
}

func TestJSONHasOneLineForEachPolicy(t *testing.T) {
	status, out, errs := command(t, "-json", write(t, tiny))
	if status != 0 {
		t.Fatal(errs)
	}
	var policies []string
	for line := range strings.Lines(out) {
		var row map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		if keys := strings.Join(slices.Sorted(maps.Keys(row)), " "); keys != "all cut lockout p95 policy spent typical undone urgent95 workload worst" {
			t.Errorf("the keys are %s", keys)
		}
		name := strings.Trim(string(row["policy"]), `"`)
		if policies = append(policies, name); (name == "ungated" || name == "no-quota") && string(row["all"]) != "33" {
			t.Errorf("want 4 s to begin, 9 s of overhead and 20 s of work: %s", line)
		}
	}
	const want = "ungated threshold cooldown-5m cooldown-15m cooldown-30m cooldown-60m cooldown-120m cooldown-240m " +
		"debounce-30s debounce-120s debounce-300s debounce-900s debounce-3600s serial-1 serial-2 serial-4 " +
		"staggered-1h staggered-2h staggered-4h staggered-8h staggered-24h no-quota indexgate"
	if got := strings.Join(policies, " "); got != want {
		t.Errorf("the policies are %s", got)
	}
}

func TestTableSummaryAndChart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "day.svg")
	status, out, errs := command(t, "-chart", path, write(t, tiny))
	if status != 0 || !strings.Contains(out, "staggered-24h") || !strings.Contains(out, "the best single debounce") {
		t.Errorf("status %d:\n%s%s", status, out, errs)
	}
	var svg struct {
		Title string `xml:"title"`
		Lines []struct {
			Points string `xml:"points,attr"`
		} `xml:"g>polyline"`
	}
	data, _ := os.ReadFile(path)
	if err := xml.Unmarshal(data, &svg); err != nil || !strings.Contains(svg.Title, "tiny <&>") || len(svg.Lines) != 2 || len(strings.Fields(svg.Lines[0].Points)) != 288 {
		t.Errorf("%v:\n%.400s", err, data)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	broken := func(old, with string) []string { return []string{write(t, strings.Replace(tiny, old, with, 1))} }
	for want, args := range map[string][]string{
		"no such file":       {"missing.json.gz"},
		"gzipped JSON":       {"main.go"},
		"days must be":       broken(`"days": 1`, `"days": 100000`),
		"quotaSeconds":       broken("86400", "0"),
		"a name of its own":  broken(`"a"`, `""`),
		"is for indexer 7":   broken("[100, 0", "[100, 7"),
		"out of order":       broken("5000", "50"),
		"is not [atSecond":   broken("20, 1]", "20]"),
		"from 0 to 1h":       {"-lag", "-5m"},
		"such as 101-110":    {"-seeds", "9-1"},
		`is named "missing"`: {"-only", "missing"},
	} {
		if status, out, errs := command(t, args...); status != 2 || out != "" || !strings.Contains(errs, want) {
			t.Errorf("%v: status %d, %q; want 2 and %q", args, status, errs, want)
		}
	}
}
