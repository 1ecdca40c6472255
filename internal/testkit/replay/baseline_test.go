package replay

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var everyReference = flag.Bool("every-reference", false, "compare all the reference workloads, and not only the three quickest")

func baseline(t *testing.T, name string) Policy {
	t.Helper()
	all := append(Baselines(), NoQuota)
	i := slices.IndexFunc(all, func(p Policy) bool { return p.Name == name })
	if i < 0 {
		t.Fatalf("no baseline is named %q", name)
	}
	return all[i]
}

func figures(r Result) []float64 {
	return []float64{r.Typical, r.P95, r.All, r.Urgent95, float64(r.Spent)}
}

func TestBaselinesOnAWorkloadWorkedOutByHand(t *testing.T) {
	w := Workload{Days: 1, QuotaSeconds: 1000, Indexers: []Indexer{{"a", 10}, {"b", 10}}, Changes: []Change{
		{At: 100 * time.Second, Indexer: 0, Work: 900 * time.Second}, // leaves 90 s
		{At: 2000 * time.Second, Indexer: 1, Work: 500 * time.Second},
	}}
	for name, want := range map[string]struct {
		second  float64 // the second change's wait
		lockout int64
		cut     int
	}{
		// It begins at 2,004, spends the budget at 2,094, and is cut at 2,394 with 120 s of work left.
		"ungated": {86460 + 4 + 10 + 120 - 2000, 86400 - 2094, 1},
		// It is held until the first tick after the refill.
		"threshold": {86460 + 4 + 10 + 500 - 2000, 0, 0},
	} {
		got, err := Play(t.Context(), w, baseline(t, name), 0)
		if err != nil || got.Worst != want.second || got.All != (914+want.second)/2 || got.Lockout != want.lockout || got.Cut != want.cut || got.Undone != 0 {
			got.Remaining = nil
			t.Errorf("%s gave %+v, %v; want %+v", name, got, err, want)
		}
	}
	// Every 24 hours: a runs at 0, which is too soon, and b at noon. Then a runs at the refill.
	got, err := Play(t.Context(), w, baseline(t, "staggered-24h"), 0)
	if want := float64(86400+914-100+43200+514-2000) / 2; err != nil || got.All != want {
		t.Errorf("staggered-24h gave a mean wait of %.0f s, %v; want %.0f s", got.All, err, want)
	}
}

func TestBaselinesAgreeWithAnIndependentImplementation(t *testing.T) {
	t.Parallel()
	dir := filepath.Join("..", "..", "..", "..", "shared", "workloads")
	page, err := os.ReadFile(filepath.Join(dir, "README.md"))
	if err != nil {
		t.Skip("no reference workloads beside the checkout")
	}
	rows := 0
	for line := range strings.Lines(string(page)) {
		cells := strings.Fields(strings.ReplaceAll(line, "|", " "))
		if len(cells) != 7 || strings.Trim(strings.Join(cells[2:], ""), "0123456789") != "" {
			continue
		}
		if rows++; !*everyReference && !slices.Contains([]string{"calm", "backfill", "small"}, cells[0]) {
			continue
		}
		w, err := ReadFile(filepath.Join(dir, cells[0]+".json.gz"))
		if err != nil {
			t.Fatal(err)
		}
		result, err := Play(t.Context(), w, baseline(t, cells[1]), 0)
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range figures(result) {
			// The reference counts whole seconds and rounds down, which shows in waits of under a minute.
			if want, _ := strconv.ParseFloat(cells[2+i], 64); math.Abs(got-want) > max(0.05*want, 2) {
				t.Errorf("got %v; want within 5%% of %s", figures(result), line)
				break
			}
		}
	}
	if rows < 30 {
		t.Errorf("found %d rows of reference figures; want 30", rows)
	}
}
