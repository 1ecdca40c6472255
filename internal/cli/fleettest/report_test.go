package fleettest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/report"
	"indexgate/internal/testkit/searchsim"
)

func TestReport(t *testing.T) {
	withProgram(t, lockoutOfThree, lockoutUnderEachReading, lockoutOfAThousand, flushedHistories, spentOutOfSight, sharedError,
		differentErrorsInQuotes, troubleBehindSuccess, resetDocsIsNoFullPass, stuckWithMovingTimestamps,
		alarm, healthyFleet, unreadableParts, hostileText, summaryOfThreeThousand, sampleBodies, sampleHistories, badInputs)
}

func lockoutOfThree(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.three()
	s.AddIndexer(searchsim.Indexer{Name: "broken", Schedule: searchsim.Schedule{Interval: time.Hour, Start: midnight}})
	s.Script("broken", slices.Repeat([]searchsim.Outcome{{Message: "Storage quota has been exceeded for this service."}}, 24)...)
	s.until(17 * time.Hour)
	spentAt := s.clock.Now().Add(-s.Lockout())

	o := s.run(binary, "report").exits(3)
	lead := "The quota was spent at " + report.Clock(spentAt) + ", 58% of it by catalog; it refills in 7 h."
	if !strings.HasPrefix(o.stdout, lead) || !strings.Contains(o.summary, lead) {
		t.Errorf("want the lead %q in\n%s\n%s", lead, o.stdout, o.summary)
	}
	o.says("refused by the quota", "1 indexer: broken", "Storage quota has been exceeded", "Schedules ask for 38 h")
	r := decode[report.Report](s.run(binary, "report", "--json"))
	if top := r.Indexers[0]; top.Indexer != "catalog" || top.UsualSeconds != 3300 || top.SecondsPerDocument != 330 {
		t.Errorf("the top spender is %+v", top)
	}
	if len(r.Failures) != 1 || len(r.EndedByQuota) != 4 {
		t.Errorf("failures %+v, ended by the quota %+v", r.Failures, r.EndedByQuota)
	}
}

func lockoutUnderEachReading(t *testing.T, binary program) {
	for name, config := range map[string]searchsim.Config{
		"plain":                   {},
		"used omits in flight":    {UsedOmitsInFlight: true},
		"used lags":               {UsedLag: 3 * time.Minute},
		"used is -1":              {UsedMinusOne: true},
		"negative remaining":      {NegativeRemaining: true},
		"a cut shows success":     {CutShowsSuccess: true},
		"other wording":           {QuotaMessage: "Try again later."},
		"six hours":               {Quota: 6 * time.Hour},
		"only in lastResult":      {InProgressOnlyInLastResult: true},
		"overlapping, small page": {PagesOverlap: true, MaxPageSize: 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t, config)
			s.three()
			for s.Lockout() < 2*time.Hour {
				s.clock.Advance(time.Hour)
			}
			r := decode[report.Report](s.run(binary, "report", "--json").exits(3))
			allowed := time.Minute
			if config.UsedMinusOne { // nothing shows how far the runs went past the quota
				allowed = searchsim.StopDelay
			}
			if off := r.Verdict.SpentAt.Sub(s.clock.Now().Add(-s.Lockout())).Abs(); off > allowed {
				t.Errorf("%q is off by %s", r.Verdict.Text, off)
			}
			if len(r.Failures) > 0 || len(r.EndedByQuota) != 3 {
				t.Errorf("failures %+v, ended by the quota %+v", r.Failures, r.EndedByQuota)
			}
			for _, c := range r.EndedByQuota {
				cut := slices.ContainsFunc(s.RunsOf(c.Indexer), func(r searchsim.Run) bool { return r.Ending == searchsim.Cut })
				if cut && c.StoppedAt.IsZero() {
					t.Errorf("the stopped run of %s is not listed", c.Indexer)
				}
			}
		})
	}
}

func lockoutOfAThousand(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.thousand()
	s.until(15*time.Hour + time.Minute)
	o := s.run(binary, "report").exits(3)
	o.says("The quota was spent at 05:00 UTC; it refills in 8 h 59 min.", "Refused: 10000 runs of 1000 indexers", "and 980 more", "1000 start at 00:00 UTC").
		omits("TROUBLESHOOT", "Reading indexers")
	if n := s.Requests().Total(); n > 1010 {
		t.Errorf("%d requests for 1000 indexers", n)
	}
	if lines := strings.Count(o.stdout, "\n"); lines > 70 {
		t.Errorf("%d lines are too many to read", lines)
	}
	s.call("report").says("Reading indexers: 999 of 1000")
}

// Fifty refusals push every run that could date the lockout out of the histories.
func flushedHistories(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{Quota: 6 * time.Hour})
	for _, name := range []string{"a", "b", "c"} {
		s.steady(name, 4*time.Minute, 5*time.Minute)
	}
	s.until(15*time.Hour + time.Minute)
	s.run(binary, "report").exits(3).says("The quota was spent by 10:55 UTC, 33% of it by a").omits("TROUBLESHOOT")
}

func spentOutOfSight(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.steady("nightly", 10*time.Minute, 24*time.Hour)
	s.steady("late", time.Minute, 0)
	s.until(14 * time.Hour)
	s.Spend(24*time.Hour - s.Used())
	s.StartRun("late")
	s.until(15 * time.Hour)
	s.run(binary, "report").says("spent between 00:10 and 14:00 UTC", "succeeded", "Refused: 1 run of 1 indexer (late)").omits("Stopped")
}

func sharedError(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.until(15 * time.Hour)
	for i := range 1000 {
		name, last := fmt.Sprintf("tenant-%04d", i), searchsim.Outcome{Duration: 2 * time.Second, Documents: 3}
		switch {
		case i < 790:
			last = searchsim.Outcome{Message: fmt.Sprintf("Credentials provided in the connection string of '%s-datasource' are invalid or have expired. RequestId:%x1", name, i*7919)}
		case i < 795:
			last.Errors = []searchsim.ItemError{{Key: name, Message: "Could not parse document."}}
		}
		s.AddIndexer(searchsim.Indexer{Name: name})
		s.SeedHistory(name, searchsim.Past{Ago: time.Hour, Outcome: last})
	}
	s.run(binary, "report").exits(0).
		says("The budget is fine; 790 indexers share this error:\n    Credentials provided in the connection string of … are invalid", "For example, tenant-0000:", "5 indexers: tenant-0790", "Could not parse document.").
		omits("QUOTA ENDED")
}

func differentErrorsInQuotes(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.until(2 * time.Hour)
	for name, status := range map[string]string{"north": "Unauthorized", "south": "TooManyRequests"} {
		s.AddIndexer(searchsim.Indexer{Name: name})
		s.SeedHistory(name, searchsim.Past{Ago: time.Hour, Message: "Web Api response status: '" + status + "'"})
	}
	s.run(binary, "report").exits(0).says("each with an error of its own",
		"north\n    Web Api response status: 'Unauthorized'", "south\n    Web Api response status: 'TooManyRequests'")
}

func troubleBehindSuccess(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	throttled := searchsim.Outcome{Documents: 11, FailedDocuments: 11, Message: "Could not execute skill.", Errors: []searchsim.ItemError{
		{Key: "a", StatusCode: 429, Name: "Enrichment.AzureOpenAIEmbeddingSkill.#2", Message: "Could not execute skill.", Details: "The reply was 'TooManyRequests'"},
	}}
	skipped := searchsim.Outcome{Documents: 1, Warnings: []searchsim.Warning{{Key: "a", Name: "Enrichment.SplitSkill.#1", Message: "The input is empty."}}}
	for name, outcomes := range map[string][]searchsim.Outcome{
		"throttled": {throttled, {}}, "redone": {throttled, {Documents: 11}}, "skipped": {skipped, {}},
	} {
		s.AddIndexer(searchsim.Indexer{Name: name, Overhead: time.Minute, Schedule: searchsim.Schedule{Interval: time.Hour, Start: midnight.Add(time.Minute)}})
		s.Script(name, outcomes...)
	}
	s.until(90 * time.Minute)
	s.run(binary, "report").exits(0).says("The budget is fine; 11 documents failed in 1 indexer.", "Running again will not fix",
		"429", "AzureOpenAIEmbeddingSkill", "TooManyRequests", "succeeded, 1 warning", "The input is empty (Enrichment.SplitSkill.#1)")
	got := map[string]string{}
	for _, u := range decode[report.Report](s.run(binary, "report", "--json")).Indexers {
		got[u.Indexer] = fmt.Sprint(u.LastResult, " ", u.DocumentsFailed, u.DocumentWarnings)
	}
	if want := "map[redone:succeeded 0 0 skipped:succeeded 0 1 throttled:partial 11 0]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func resetDocsIsNoFullPass(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.AddSkillset(searchsim.Skillset{Name: "embed", Skills: []string{searchsim.EmbeddingSkill}})
	s.AddIndexer(searchsim.Indexer{Name: "docs", Skillset: "embed", FullPass: 100 * time.Minute, Documents: 1000})
	for _, step := range []func(string){s.Reset, s.ResetDocuments, func(string) {}} {
		step("docs")
		s.AddChange("docs", 10*time.Second, 1)
		s.StartRun("docs")
		s.clock.Advance(2 * time.Hour)
	}
	s.run(binary, "report").exits(0).says("a full pass takes 1 h 40 min")
}

func stuckWithMovingTimestamps(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{BlobTrackingStates: true})
	s.steady("stuck", 3*time.Hour, 4*time.Hour)
	s.until(11 * time.Hour)
	s.run(binary, "report").says("3 of its last 3 runs reached it, 2 with no progress")
}

func alarm(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.steady("docs", 90*time.Minute, 0)
	s.SeedHistory("docs", searchsim.Past{Ago: 5 * time.Hour, Duration: 90 * time.Minute, Documents: 10})
	s.until(6 * time.Hour)
	s.SpendAs("docs", 12*time.Hour)
	s.run(binary, "report").exits(0).says("At this pace the budget runs out at 12:00 UTC, 12 h before the refill")
	s.run(binary, "report", "--daily-cap=10h").exits(3).says("The daily cap of 10 h is spent")

	s.SpendAs("docs", 9*time.Hour)
	s.run(binary, "report").exits(0)
	s.StartRun("docs")
	s.clock.Advance(time.Minute)
	o := s.run(binary, "INPUT_MODE=report").exits(3).says("::error::The budget is low: 2 h 59 min is left, runs in flight will take about 1 h 29 min")
	if !strings.Contains(o.outputs, "\nlow-budget\n") {
		t.Errorf("outputs: %s", o.outputs)
	}
	s.run(binary, "INPUT_MODE=report", "INPUT_ON-LOW=continue").exits(0).says("::warning::The budget is low")
	s.run(binary, "report", "--min-remaining=1h").exits(0)
}

func healthyFleet(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.run(binary, "report").exits(0).says("The service has no indexers.")
	s.steady("docs", time.Minute, time.Hour)
	s.until(10 * time.Hour)
	s.run(binary, "report").exits(0).says("The budget is fine: 23 h 50 min of 24 h is left.").omits("ADVICE", "Advice")

	free := newService(t, searchsim.Config{NoQuota: true})
	free.three()
	free.until(20 * time.Hour)
	free.run(binary, "report").exits(0).says("This service has no daily quota.", "catalog").omits("Schedules ask")
}

func unreadableParts(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.three()
	s.until(2 * time.Hour)
	s.Inject(refuse(searchsim.KindListSkillsets, ""), refuse(searchsim.KindStatus, "manuals"))
	o := s.run(binary, "report").exits(0).says("The skillsets could not be read", "The status of 1 indexer could not be read", "catalog", "tickets")
	if !strings.Contains(o.summary, "The skillsets could not be read") {
		t.Errorf("the summary has no warning:\n%s", o.summary)
	}
	s.Inject(refuse(searchsim.KindStats, ""))
	s.run(binary, "report").exits(1).says("read the budget")

	down := newService(t, searchsim.Config{})
	down.thousand()
	down.Inject(refuse(searchsim.KindStatus, ""))
	down.run(binary, "report").says("The status of 1000 indexers could not be read")
	if n := down.Requests()[searchsim.KindStatus]; n > 100 {
		t.Errorf("%d statuses were asked for in vain", n)
	}
}

func hostileText(t *testing.T, binary program) {
	const name, message = "a|b<img src=x>[l](u)\x1b[2J", "\n::error::boo\n# Big <script>x</script> ![i](http://e) ##[group] \u202e" + key
	s := newService(t, searchsim.Config{})
	s.steady(name, time.Minute, time.Hour)
	s.steady("::warning::x", time.Minute, time.Hour)
	s.Script(name, searchsim.Outcome{Duration: time.Hour, Message: message})
	s.until(time.Hour + 5*time.Second)
	for _, mode := range []string{"report", "plan"} {
		o := s.run(binary, "INPUT_MODE="+mode).exits(0).says("a|b<img")
		o.stdout = strings.ReplaceAll(o.stdout, "::add-mask::"+key, "")
		o.omits("\x1b", "\u202e", "##[", key)
		for line := range strings.Lines(o.stdout) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("%s gives the runner a command: %s", mode, line)
			}
		}
		for _, markup := range []string{"a|b", "b<img", " <script", "![i]", "\n# Big"} {
			if strings.Contains(o.summary, markup) {
				t.Errorf("the summary of %s holds %q", mode, markup)
			}
		}
	}
}

func summaryOfThreeThousand(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	for i := range 3000 {
		name := fmt.Sprintf("%s-%04d", strings.Repeat("long-name", 13), i)
		s.steady(name, time.Second, time.Hour)
		cause := strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(i))
		s.Script(name, searchsim.Outcome{Message: cause + strings.Repeat(" <*>", 100)})
	}
	s.until(time.Minute)
	for _, args := range [][]string{{"report"}, {"plan"}, {"plan", "--unschedule"}} {
		o := s.run(binary, append(args, "--on-low=continue")...).exits(0)
		if len(o.summary) > 1<<20 || strings.Contains(o.summary, "does not fit here") {
			t.Errorf("the summary of %v has %d bytes", args, len(o.summary))
		}
	}
}

func badInputs(t *testing.T, binary program) {
	s := newService(t, searchsim.Config{})
	s.three()
	s.run(binary, "report", "catalgo").exits(2).says("did you mean catalog")
	s.run(binary, "report", "--on-low=wait").exits(2).says("on-low")
	for _, command := range []string{"report", "plan", "verify"} {
		s.run(binary, command, "--function-url="+s.url, "--function-token=a-long-enough-token").exits(2).says("function-url")
	}
	if r := decode[report.Report](s.run(binary, "report", "--json", "MAN*")); len(r.Indexers) != 1 {
		t.Errorf("a report on one indexer lists %+v", r.Indexers)
	}
}
