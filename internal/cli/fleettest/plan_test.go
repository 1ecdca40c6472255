package fleettest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/report"
	"indexgate/internal/testkit/searchsim"
)

type planned struct {
	Fits             bool
	Changes, Written int
	OverSeconds      int64 `json:"over-seconds"`
	FairShareSeconds int64 `json:"fair-share-seconds"`
	Indexers         []struct {
		Name, Change, Why  string
		Before, After      *struct{ Interval, StartTime string }
		FairShareDocuments int64 `json:"fair-share-documents"`
	}
}

func TestPlan(t *testing.T) {
	withProgram(t, showsWithoutWriting, appliedPlanEndsLockouts, flushedLockout, interruptedApply, keepsDefinitions, ownersChangeStands,
		lowBudgetDefersWrites, cannotFit, brokenAndLeftAlone, workIsNotSaved, busySourceSavesOnlyOverhead, stableVersionKeepsCaches,
		fairShares, unschedules, namedIndexers)
}

func (s *service) puts() int { return s.Requests()[searchsim.KindPut] }

// writesNothing checks that another apply leaves the schedules as they are.
func (s *service) writesNothing(binary program) {
	s.t.Helper()
	before := s.puts()
	s.run(binary, "plan", "--apply").exits(0).says("Nothing to change")
	if n := s.puts() - before; n > 0 {
		s.t.Errorf("another apply at %s wrote %d schedules", s.clock.Now(), n)
	}
}

// staysWithin lets a whole window pass, and checks what it used.
func (s *service) staysWithin(least, most time.Duration) {
	s.t.Helper()
	s.until(s.clock.Now().Sub(midnight).Truncate(24*time.Hour) + 48*time.Hour - time.Second)
	if used := s.Used(); used < least || used > most {
		s.t.Errorf("a day on the plan used %s, want %s to %s", used, least, most)
	}
}

const available = 24 * time.Hour * 9 / 10

func showsWithoutWriting(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.three()
	s.until(4 * time.Hour)
	s.run(binary, "plan").exits(0).says("from 38 h to 21 h 34 min a day, within the 21 h 36 min available", "A write may start a run", "Nothing was written")
	if s.puts() > 0 {
		t.Error("plan wrote without apply")
	}
}

func appliedPlanEndsLockouts(t *testing.T, binary program) {
	for size, fill := range map[int]func(*service){3: (*service).three, 1000: (*service).thousand} {
		for _, putStartsRun := range []bool{false, true} {
			for _, at := range []time.Duration{90 * time.Minute, 17 * time.Hour} { // with budget, and in a lockout
				if size > 3 && putStartsRun != (at > 2*time.Hour) {
					continue // each reading and each moment once is enough at this size
				}
				t.Run(fmt.Sprint(size, putStartsRun, at), func(t *testing.T) {
					s := newService(t, searchsim.Config{PutStartsRun: putStartsRun})
					fill(s)
					s.until(at)
					s.run(binary, "plan", "--apply").exits(0).says("Wrote ")
					s.clock.Advance(17 * time.Minute)
					s.writesNothing(binary)
					s.staysWithin(available*9/10, available+time.Minute)
					s.writesNothing(binary)
					s.run(binary, "report", "--on-low=continue").omits("Schedules bunch", "Schedules ask")
				})
			}
		}
	}
}

func flushedLockout(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{PutStartsRun: true})
	for i := range 100 {
		s.steady(fmt.Sprint("tenant-", i), time.Minute, 5*time.Minute)
	}
	s.until(15 * time.Hour)
	s.run(binary, "plan", "--apply").exits(0).says("(inferred)", "Wrote 100 of 100")
	s.until(23 * time.Hour)
	s.writesNothing(binary)
	s.until(24*time.Hour + time.Minute)
	s.writesNothing(binary)
	s.staysWithin(available/4, available)
}

func interruptedApply(t *testing.T, binary program) {
	whole, broken := newService(t, searchsim.Config{}), newService(t, searchsim.Config{})
	for _, s := range []*service{whole, broken} {
		s.thousand()
		s.until(17 * time.Hour)
	}
	whole.run(binary, "plan", "--apply").exits(0)
	denial := refuse(searchsim.KindPut, "")
	denial.Skip = 400
	broken.Inject(searchsim.Fault{Kind: searchsim.KindPut, After: true, Drop: true}, denial)
	broken.run(binary, "plan", "--apply").exits(1).says("another apply tries only what is left")
	if broken.puts() > 450 {
		t.Errorf("%d writes, although the service denied them after 400", broken.puts())
	}
	broken.ClearFaults()
	if again := decode[planned](broken.run(binary, "plan", "--apply", "--json").exits(0)); again.Written > 601 {
		t.Errorf("the second apply wrote %d", again.Written)
	}
	for i := range 1000 {
		name := fmt.Sprintf("tenant-%04d", i)
		if diff := cmp.Diff(whole.definition(name), broken.definition(name)); diff != "" {
			t.Fatalf("%s differs from an uninterrupted apply: %s", name, diff)
		}
	}
}

func (s *service) definition(name string, without ...string) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(s.Definition(name), &fields); err != nil {
		s.t.Fatal(err)
	}
	for _, field := range append(without, "@odata.etag") {
		delete(fields, field)
	}
	return fields
}

func keepsDefinitions(t *testing.T, binary program) {
	for _, secrets := range []searchsim.Redaction{searchsim.SecretsRedacted, searchsim.SecretsEncrypted, searchsim.SecretsNull} {
		s := newService(t, searchsim.Config{Secrets: secrets, PutLosesSecrets: true})
		hourly := searchsim.Schedule{Interval: time.Hour}
		s.AddIndexer(searchsim.Indexer{Name: "plain", Overhead: 50 * time.Minute, Schedule: hourly, Fields: `{"future":{"big":12345678901234567890}}`})
		s.AddIndexer(searchsim.Indexer{Name: "cached", Overhead: 10 * time.Minute, Schedule: hourly, Fields: `{"cache":{"storageConnectionString":"AccountKey=x"}}`})
		s.AddKnowledgeSource(searchsim.KnowledgeSource{Name: "wiki", Indexer: searchsim.Indexer{Overhead: 20 * time.Minute, Schedule: hourly}})
		s.until(4 * time.Hour)
		s.Intercept(func(r searchsim.Request) *searchsim.Fault {
			if r.Kind == searchsim.KindPut && (r.Name != "plain" || !strings.HasPrefix(r.HTTP.Header.Get("If-Match"), `"`)) {
				t.Errorf("PUT %s with If-Match %q", r.Name, r.HTTP.Header.Get("If-Match"))
			}
			return nil
		})
		before := s.definition("plain", "schedule")
		s.run(binary, "plan", "--apply").exits(0).says("Wrote 1 of 1", "hides its secrets", "generated by the knowledge source wiki")
		if diff := cmp.Diff(before, s.definition("plain", "schedule")); diff != "" {
			t.Error(diff)
		}
		s.staysWithin(available*9/10, available) // the two that were left alone were counted

		s.Inject(refuse(searchsim.KindListKnowledgeSources, ""))
		s.run(binary, "plan", "--unschedule", "--apply", "--priority=urgent").exits(0).says("a knowledge source may have generated it")
	}
}

func ownersChangeStands(t *testing.T, binary program) {
	for _, moment := range []searchsim.Kind{searchsim.KindGet, searchsim.KindPut} {
		s := newService(t, searchsim.Config{})
		s.three()
		s.until(4 * time.Hour)
		s.Intercept(func(r searchsim.Request) *searchsim.Fault {
			if r.Kind == moment && r.Name == "catalog" {
				s.SetSchedule("catalog", searchsim.Schedule{Interval: 24 * time.Hour})
			}
			return nil
		})
		s.run(binary, "plan", "--apply").exits(1).says("Wrote 1 of 2", "catalog")
		if schedule := s.definition("catalog")["schedule"]; !strings.Contains(string(schedule), "P1D") {
			t.Errorf("the owner's schedule became %s", schedule)
		}
	}
}

func lowBudgetDefersWrites(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{PutStartsRun: true})
	for i := range 10 {
		s.steady(fmt.Sprint("tenant-", i), time.Hour, 6*time.Hour)
	}
	s.until(2 * time.Hour)
	s.Spend(8 * time.Hour) // leaves 6 hours, of which 3 h 36 min may be spent
	s.run(binary, "plan", "--apply").exits(3).says("Wrote 3 of 10", "7 schedules not written, because a write may start a run")
	s.run(binary, "plan", "--priority=urgent").says("within the 21 h 36 min available", "spare that for 6 of them")
	s.until(3*time.Hour + time.Minute)
	if left := s.Remaining(); left < 24*time.Hour-available || left > 3*time.Hour {
		t.Errorf("%s is left", left)
	}
	s.Spend(3 * time.Hour)
	s.run(binary, "plan", "--apply").exits(0).says("Wrote 7 of 7", "refuses it at no cost")
	s.writesNothing(binary)
}

func cannotFit(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	for i := range 15 {
		s.steady(fmt.Sprint("tenant-", i), 90*time.Minute, 12*time.Hour)
	}
	s.until(2 * time.Hour)
	s.run(binary, "plan", "--apply").exits(3).says("need 22 h 30 min a day, 54 min more than the 21 h 36 min available")
	if p := decode[planned](s.run(binary, "plan", "--json", "--on-low=continue").exits(0)); p.Fits || p.OverSeconds != 54*60 || s.puts() > 0 {
		t.Errorf("%+v after %d writes", p, s.puts())
	}
}

func brokenAndLeftAlone(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.steady("catalog", 58*time.Minute, time.Hour)
	s.until(4 * time.Hour)
	s.AddKnowledgeSource(searchsim.KnowledgeSource{Name: "wiki", Indexer: searchsim.Indexer{Schedule: searchsim.Schedule{Interval: time.Hour, Start: midnight.Add(5 * time.Hour)}}})
	s.run(binary, "plan").exits(3).says("23 h 12 min (assumed)", "keep their schedules, which take 23 h 12 min")
	s.SeedHistory("wiki-indexer", searchsim.Past{Ago: time.Hour, Duration: 5 * time.Second, Status: "transientFailure"})
	s.run(binary, "plan").exits(0).says("2 min (inferred)", "Changing 1 schedule")
}

// Documents that arrive between runs cost the same however rarely the runs come.
func workIsNotSaved(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{Quota: 6 * time.Hour})
	s.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: time.Minute, Schedule: searchsim.Schedule{Interval: 5 * time.Minute}})
	arrive := func(hours int) {
		for range 2 * hours {
			s.AddChange("docs", 3*time.Minute+45*time.Second, 50) // 3 hours a day
			s.clock.Advance(30 * time.Minute)
		}
	}
	arrive(6)
	s.run(binary, "plan", "--apply").exits(0).says("Wrote 1 of 1").omits("taken to last as long")
	arrive(18 + 23)
	if used := s.Used(); used > 324*time.Minute || used < 280*time.Minute {
		t.Errorf("23 hours on the plan used %s of 5 h 24 min", used)
	}
	s.writesNothing(binary)
}

// No run of these sources is ever idle, so none shows the overhead by itself.
func busySourceSavesOnlyOverhead(t *testing.T, binary program) {
	for name, documents := range map[string]func(run int) int{
		"the same number in each run": func(int) int { return 10 },
		"a varying number":            func(run int) int { return 5 + 10*(run%2) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t, searchsim.Config{})
			s.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 5 * time.Second, Schedule: searchsim.Schedule{Interval: 5 * time.Minute, Start: midnight.Add(time.Minute)}})
			for run := range 60 { // 7 h 12 min of work a day, and 24 min of overhead
				s.AddChange("docs", time.Duration(documents(run))*9*time.Second, documents(run))
				s.clock.Advance(5 * time.Minute)
			}
			s.run(binary, "plan", "--daily-cap=6h", "--apply").exits(3).says("Even daily runs cannot fit", "need 7 h", "at any interval")
			for _, a := range decode[report.Report](s.run(binary, "report", "--daily-cap=6h", "--json")).Advice {
				if a.SavesSecondsPerDay > 24*60 {
					t.Errorf("%s is said to save %d s a day", a.Kind, a.SavesSecondsPerDay)
				}
			}
		})
	}
}

func stableVersionKeepsCaches(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{Secrets: searchsim.SecretsShown})
	s.AddSkillset(searchsim.Skillset{Name: "embed", Skills: []string{searchsim.EmbeddingSkill}})
	s.AddIndexer(searchsim.Indexer{Name: "cached", Skillset: "embed", Overhead: 58 * time.Minute, Schedule: searchsim.Schedule{Interval: time.Hour},
		Fields: `{"cache":{"storageConnectionString":"ResourceId=/subscriptions/x"}}`})
	s.until(4 * time.Hour)
	before := s.definition("cached", "schedule")
	s.run(binary, "report", "--api-version=2026-10-01").says("does not show enrichment caches").omits("no enrichment cache")
	for _, flags := range [][]string{{}, {"--unschedule"}} {
		s.run(binary, append([]string{"plan", "--apply", "--api-version=2026-10-01"}, flags...)...).exits(0).says("Wrote 1 of 1", "so plan uses")
		if diff := cmp.Diff(before, s.definition("cached", "schedule")); diff != "" {
			t.Error(diff)
		}
	}
}

// Microsoft's rounded figure for 100 indexers is 200 documents a day each.
func fairShares(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	for i := range 100 {
		s.steady(fmt.Sprintf("tenant-%02d", i), time.Second, 24*time.Hour)
	}
	s.SeedHistory("tenant-00", searchsim.Past{Ago: time.Hour, Duration: 100 * time.Second, Documents: 10})
	p := decode[planned](s.run(binary, "plan", "--json").exits(0))
	if p.FairShareSeconds != 778 || p.Indexers[0].FairShareDocuments != 77 || p.Indexers[1].FairShareDocuments != 199 {
		t.Errorf("%d s: %+v", p.FairShareSeconds, p.Indexers[:2])
	}
}

func unschedules(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{PutStartsRun: true})
	s.thousand()
	s.until(17 * time.Hour)
	s.Inject(searchsim.Fault{Kind: searchsim.KindPut, Status: http.StatusBadRequest})
	o := s.run(binary, "plan", "--unschedule", "--apply").exits(1)
	if n := strings.Count(o.stdout, "PT1H      2026-11-03T00:00:00Z"); n != 1000 {
		t.Errorf("%d old schedules were printed", n)
	}
	p := decode[planned](s.run(binary, "plan", "--unschedule", "--apply", "--json").exits(0))
	if len(p.Indexers) != 1 || p.Indexers[0].Before.Interval != "PT1H" || p.Indexers[0].After != nil {
		t.Errorf("%+v", p)
	}
	s.run(binary, "plan", "--unschedule", "--apply").exits(0).says("There is no schedule to remove.")
	s.staysWithin(0, 0)
}

func namedIndexers(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.steady("other", 30*time.Minute, time.Hour)
	s.steady("new", 20*time.Minute, 0)
	s.steady("manual", time.Minute, 0)
	s.until(time.Hour)
	p := decode[planned](s.run(binary, "plan", "new", "--estimate=20m", "--apply", "--json").exits(0))
	if len(p.Indexers) != 1 || p.Indexers[0].After.Interval != "PT1H" || s.puts() != 1 { // 9 h 36 min is left for it
		t.Errorf("%+v after %d writes", p, s.puts())
	}
	s.Inject(refuse(searchsim.KindStatus, "other"))
	s.run(binary, "plan").says("its status could not be read")
}
