package fleettest_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/rules"
	"indexgate/internal/testkit/searchsim"
)

func TestMoving(t *testing.T) {
	withProgram(t, warnsOfIndexersWithoutEvents, savesBeforeTheFirstWrite, interruptedMoveLosesNothing, usersTimersStand,
		commentsAloneAreKept, unusableFileStopsTheMove, restoreMindsTheBudget, restoresFromTimers)
}

// mixedFleet has blob, SQL and Cosmos DB indexers with awkward schedules, and one with none.
func mixedFleet(t *testing.T) *service {
	t.Helper()
	s := newService(t, searchsim.Config{})
	s.AddDataSource(searchsim.DataSource{Name: "table", Type: "azuresql"})
	s.AddDataSource(searchsim.DataSource{Name: "collection", Type: "cosmosdb"})
	for _, x := range []searchsim.Indexer{
		{Name: "blob-docs", Schedule: searchsim.Schedule{Interval: time.Hour, Start: midnight.Add(-1234567 * time.Millisecond)}},
		{Name: "cosmos-carts", DataSource: "collection", Schedule: searchsim.Schedule{Interval: 24 * time.Hour}},
		{Name: "on-demand"},
		{Name: "sql-orders", DataSource: "table", Schedule: searchsim.Schedule{Interval: 17 * time.Minute, Start: midnight}},
	} {
		x.Overhead = 10 * time.Second
		s.AddIndexer(x)
	}
	s.until(3*time.Hour + 30*time.Minute)
	return s
}

// schedules returns each schedule of a mixed fleet as the service has it.
func (s *service) schedules() map[string]string {
	all := map[string]string{}
	for _, name := range []string{"blob-docs", "cosmos-carts", "on-demand", "sql-orders"} {
		all[name] = string(s.definition(name)["schedule"])
	}
	return all
}

// rulesFile returns the path of a file with the given text, or of a missing file if that is empty.
func rulesFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if text != "" {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func rulesIn(t *testing.T, path string) (string, rules.Set) {
	t.Helper()
	data, _ := os.ReadFile(path)
	set, err := rules.Parse(data)
	if err != nil {
		t.Errorf("%v in:\n%s", err, data)
	}
	return string(data), set
}

func warnsOfIndexersWithoutEvents(t *testing.T, binary program) {
	s := mixedFleet(t)
	o := s.run(binary, "INPUT_MODE=plan", "INPUT_UNSCHEDULE=true").exits(0).
		says("::warning::No event will ever trigger 2 indexers", "cosmos-carts and sql-orders", "--rules FILE", "raise no event", "every: 24h")
	if !strings.Contains(o.summary, "stop for good") {
		t.Errorf("the summary has no warning:\n%s", o.summary)
	}
	path := rulesFile(t, "")
	s.run(binary, "plan", "--unschedule", "--rules", path).exits(0).says("sql-orders    azuresql  every 17 min").omits("stop for good")
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was written without apply")
	}
	s.Inject(refuse(searchsim.KindListDataSources, ""))
	s.run(binary, "plan", "--unschedule").exits(0).says("No event will ever trigger 3 indexers")
}

func savesBeforeTheFirstWrite(t *testing.T, binary program) {
	s, path := mixedFleet(t), rulesFile(t, "")
	before := s.schedules()
	s.Intercept(func(r searchsim.Request) *searchsim.Fault {
		if r.Kind == searchsim.KindPut {
			if _, set := rulesIn(t, path); set.Len() != 3 {
				t.Errorf("%s is written with %d schedules saved", r.Name, set.Len())
			}
		}
		return nil
	})
	s.run(binary, "plan", "--unschedule", "--apply", "--rules", path).exits(0).says("Wrote 3 of 3", "rules apply")
	_, set := rulesIn(t, path)
	for name, want := range map[string]string{
		"blob-docs": "every: 24h", "cosmos-carts": "every: 24h", "on-demand": "", "sql-orders": "every: 17m, start: 2026-11-03T00:00:00Z",
	} {
		if got := set.For(name).String(); got != want || s.schedules()[name] != "null" {
			t.Errorf("%s has the rules %q and the schedule %s", name, got, s.schedules()[name])
		}
	}
	s.run(binary, "plan", "--restore", "--rules", path).exits(0).says("Putting back 3 schedules", "P1D from 0001-01-01T00:00:00Z", "Nothing was written")
	s.run(binary, "plan", "SQL-*", "--restore", "--apply", "--rules", path).exits(0).says("Wrote 1 of 1")
	s.run(binary, "INPUT_MODE=plan", "INPUT_RESTORE=true", "INPUT_APPLY=true", "INPUT_RULES="+path).exits(0).says("Wrote 2 of 2")
	if diff := cmp.Diff(before, s.schedules()); diff != "" {
		t.Error(diff)
	}
	s.DeleteIndexer("blob-docs")
	s.run(binary, "plan", "--restore", "--apply", "--rules", path).exits(0).says("Nothing to change", "that the service does not have: blob-docs")
}

func interruptedMoveLosesNothing(t *testing.T, binary program) {
	const own = "# Paying tenants go first.\nrules:\n  - indexers: sql-* # billed\n    weight: 4\n"
	s, path := mixedFleet(t), rulesFile(t, own)
	s.Inject(refuse(searchsim.KindPut, "sql-orders"), refuse(searchsim.KindPut, "blob-docs"))
	before := s.schedules()
	move := []string{"plan", "--unschedule", "--apply", "--rules", path}
	s.run(binary, move...).exits(1).says("Wrote 1 of 3")
	first, _ := rulesIn(t, path)
	s.run(binary, move...).exits(1).says("Wrote 0 of 2")
	if second, _ := rulesIn(t, path); second != first || !strings.HasPrefix(first, own) {
		t.Errorf("the file was\n%s\nand is\n%s", first, second)
	}

	s.ClearFaults()
	s.SetSchedule("sql-orders", searchsim.Schedule{Interval: 2 * time.Hour, Start: midnight})
	before["sql-orders"] = s.schedules()["sql-orders"]
	s.run(binary, move...).exits(0).says("Wrote 2 of 2")
	s.run(binary, move...).exits(0).says("There is no schedule to remove.")
	if _, set := rulesIn(t, path); set.For("sql-orders").Every != 2*time.Hour || set.For("sql-orders").Weight != 4 {
		t.Errorf("sql-orders has %v", set.For("sql-orders"))
	}
	s.run(binary, "plan", "--restore", "--apply", "--rules", path).exits(0)
	if diff := cmp.Diff(before, s.schedules()); diff != "" {
		t.Error(diff)
	}
}

func commentsAloneAreKept(t *testing.T, binary program) {
	const comment = "# Our rules will go here.\n"
	path := rulesFile(t, comment)
	mixedFleet(t).run(binary, "plan", "--unschedule", "--apply", "--rules", path).exits(0)
	if text, set := rulesIn(t, path); !strings.HasPrefix(text, comment) || set.Len() != 3 {
		t.Errorf("the file is:\n%s", text)
	}
}

func usersTimersStand(t *testing.T, binary program) {
	s := mixedFleet(t)
	path := rulesFile(t, "- {indexers: '*', every: 6h}\n- {indexers: cosmos-*, every: none}\n")
	s.run(binary, "plan", "--unschedule", "--apply", "--rules", path).exits(0).says("stop for good: cosmos-carts.", "switch their timers off")
	_, set := rulesIn(t, path)
	// Only the indexer without events would have become staler than it was.
	for name, want := range map[string]time.Duration{"blob-docs": 6 * time.Hour, "cosmos-carts": 0, "sql-orders": 17 * time.Minute} {
		if got := set.For(name).Every; got != want {
			t.Errorf("%s runs every %s, want %s", name, got, want)
		}
	}
	s.run(binary, "plan", "--restore", "--apply", "--rules", path).exits(0).says("Wrote 3 of 3").omits("on-demand")
}

func unusableFileStopsTheMove(t *testing.T, binary program) {
	s := mixedFleet(t)
	move := func(path string) outcome { return s.run(binary, "plan", "--unschedule", "--apply", "--rules", path) }
	move(rulesFile(t, "rules:\n- indexers: a\n  evry: 1h\n")).exits(2).says("line 3: evry")
	move(rulesFile(t, "rules:\n- indexers: a\n---\n")).exits(2).says("must end with its list of rules", "no schedule was removed")
	move(filepath.Join(t.TempDir(), "no-such-folder", "rules.yaml")).exits(1).says("no schedule was removed")
	s.run(binary, "plan", "--restore", "--rules", rulesFile(t, "")).exits(2).says("rules.yaml")
	if s.puts() > 0 {
		t.Errorf("%d schedules were written", s.puts())
	}
}

func restoreMindsTheBudget(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{PutStartsRun: true})
	var saved strings.Builder
	for i := range 10 {
		name := fmt.Sprint("tenant-", i)
		s.steady(name, time.Hour, 0)
		s.StartRun(name)
		fmt.Fprintf(&saved, "- {indexers: %s, azure-schedule: 6h from 2026-01-01T00:00:00Z}\n", name)
	}
	s.until(2 * time.Hour)
	s.Spend(8 * time.Hour) // leaves 6 hours, of which 3 h 36 min may be spent
	s.run(binary, "plan", "--restore", "--apply", "--rules", rulesFile(t, saved.String())).exits(3).
		says("Wrote 3 of 10", "7 schedules not written", "The restored schedules ask for 40 h a day")
}

func restoresFromTimers(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.AddIndexer(searchsim.Indexer{Name: "hourly"})
	s.AddIndexer(searchsim.Indexer{Name: "weekly"})
	path := rulesFile(t, "- {indexers: hourly, every: 1h, start: 2026-01-01T00:20:00Z}\n- {indexers: weekly, every: 7d}\n")
	s.Inject(searchsim.GatewayPage(searchsim.KindPut, http.StatusOK))
	s.run(binary, "plan", "--restore", "--apply", "--rules", path).exits(1).says("Wrote 0 of 1", "not what a search service sends")
	s.ClearFaults()
	s.run(binary, "plan", "--restore", "--apply", "--rules", path).exits(0).says("Wrote 1 of 1", "only intervals from 5 minutes to 24 hours")
	if got := string(s.definition("hourly")["schedule"]); got != `{"interval":"PT1H","startTime":"2026-01-01T00:20:00Z"}` {
		t.Errorf("the schedule is %s", got)
	}
}
