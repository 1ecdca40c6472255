package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestRunFollowsItsRun(t *testing.T) {
	underEachUnknown(t, func(r *rig) {
		r.run(nil).want(0, "allowed=true", "reason=ok", "outcome=succeeded", "documents-processed=100", "documents-failed=0", "estimated-seconds=600").
			says("docs: running since", "After ").summarizes("| docs | 10 min | 10 min | succeeded | 100 | 0 |").within(12 * time.Minute)
		r.wantRuns("docs", 1)
		r.wantCaughtUp("docs")
	})
}

func TestFollowingATwoHourRunTakesAtMost150Requests(t *testing.T) {
	for _, estimate := range []string{"", "1s", "2h"} {
		for _, start := range []time.Duration{0, 13 * time.Hour} {
			simulate(t, searchsim.Config{}, func(r *rig) {
				time.Sleep(start)
				r.sim.AddChange("docs", 109*time.Minute, 1)
				r.run(with{"estimate": estimate}).want(0, "outcome=succeeded")
				if got := r.sim.Requests(); got.Total() > 150 {
					r.Errorf("estimate %q: %d requests: %v", estimate, got.Total(), got)
				}
			})
		}
	}
}

func TestSomeoneElsesRunIsNotTakenForOurs(t *testing.T) {
	for _, head := range []time.Duration{5 * time.Second, 5 * time.Minute} {
		t.Run(fmt.Sprint("begun ", head, " before"), func(t *testing.T) {
			underEachUnknown(t, func(r *rig) {
				r.sim.StartRun("docs")
				time.Sleep(head + time.Second)
				r.sim.AddChange("docs", time.Minute, 7)
				r.run(nil).want(0, "outcome=succeeded")
				r.wantCaughtUp("docs")
			})
		})
	}
}

func TestA409WithNoRunInSightIsAskedAgain(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Status: 409, Times: 3})
		r.run(with{"wait-for-completion": "false", "settle": "0"}).want(0, "outcome=started").within(15 * time.Second)

		r.add("stuck", time.Minute)
		r.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Status: 409, Times: searchsim.Forever})
		r.run(with{"indexers": "stuck", "timeout": "1h"}).want(1, "outcome=timed-out").says("HTTP 409")
		if posts := r.sim.Requests()[searchsim.KindRun]; posts > 100 {
			r.Errorf("%d POSTs in an hour", posts)
		}
	})
}

func TestOnlyOurOwnSuccessIsGreen(t *testing.T) {
	for name, outcome := range map[string]searchsim.Outcome{
		"a transient failure":   {Message: "The skill timed out."},
		"an unknown status":     {Status: "persistentFailure"},
		"the storage quota":     {Message: "Storage quota has been exceeded for this service."},
		"the free skills quota": {Message: "Indexing was stopped because the free skillset execution quota has been reached."},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, searchsim.Config{ShowDelay: 2 * time.Minute}, func(r *rig) {
				outcome.Duration = time.Minute
				r.sim.Script("docs", outcome)
				r.run(with{"on-low": "wait", "timeout": "20h", "reset": "true"}).want(1, "outcome=failed", "allowed=true").
					says("::error::docs failed: ", outcome.Message+outcome.Status).within(5 * time.Minute)
				r.wantRuns("docs", 1)
			})
		})
	}
}

func TestARunOverChosenDocumentsDoesNotCount(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Script("docs", searchsim.Outcome{Duration: time.Minute, Mode: searchsim.ModeResetDocs})
		r.run(nil).want(0, "outcome=succeeded")
		r.wantCaughtUp("docs")
	})
}

func TestAnIndexerThatNeverRan(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.AddIndexer(searchsim.Indexer{Name: "new", Overhead: time.Minute})
		r.run(with{"indexers": "new"}).want(0, "outcome=succeeded", "estimated-seconds=600").within(3 * time.Minute)
	})
}

func TestFailedDocumentsShow(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Script("docs", searchsim.Outcome{FailedDocuments: 3, Errors: []searchsim.ItemError{{Key: "a.pdf", Message: "Could not parse"}}})
		e := r.run(nil).want(0, "outcome=partial", "documents-failed=3").says("::warning::docs: 3 documents failed, and running again will not fix", "Could not parse").
			summarizes("| docs | a.pdf | Could not parse |")
		contains(r.T, e.outputs["result"], `"errors":[{"key":"a.pdf"`)
	})
}

// onBothPaths runs a test against the service itself, and through the function.
func onBothPaths(t *testing.T, config searchsim.Config, test func(*rig)) {
	t.Helper()
	t.Run("direct", func(t *testing.T) { simulate(t, config, test) })
	t.Run("through the function", func(t *testing.T) { host(t, config, nil, func(h *hosted) { test(h.rig) }) })
}

func TestAPostWhoseReplyIsLost(t *testing.T) {
	for _, kind := range []searchsim.Kind{searchsim.KindRun, searchsim.KindReset} {
		for name, fault := range map[string]searchsim.Fault{
			"500 after it took effect": {After: true, Status: 500},
			"dropped after":            {After: true, Drop: true},
			"hung after":               {After: true, Hang: true},
			"503 before":               {Status: 503},
		} {
			t.Run(string(kind)+"/"+name, func(t *testing.T) {
				simulate(t, searchsim.Config{}, func(r *rig) {
					fault.Kind = kind
					r.sim.Inject(fault)
					r.run(with{"reset": "true"}).want(0, "outcome=succeeded")
					r.wantRuns("docs", 1)
					if resets, runs := r.sim.Resets("docs"), r.sim.RunsOf("docs"); len(resets) != 1 || !runs[0].FullPass {
						r.Errorf("resets %v, runs %+v", resets, runs)
					}
				})
			})
		}
	}
}

func TestErrorsWhileFollowing(t *testing.T) {
	status, post, boom := searchsim.KindStatus, searchsim.KindRun, searchsim.ErrorBody("Boom.")
	for name, c := range map[string]struct {
		fault searchsim.Fault
		code  int
		most  time.Duration
		says  string
	}{
		"that pass":                   {searchsim.Fault{Kind: status, Skip: 4, Times: 20, Status: 503}, 0, 12 * time.Minute, "trying again"},
		"that persist":                {searchsim.Fault{Kind: status, Skip: 4, Times: -1, Status: 500, Body: boom}, 1, 7 * time.Minute, "HTTP 500 Internal Server Error: Boom (request id"},
		"in the last budget reading":  {searchsim.Fault{Kind: searchsim.KindStats, Skip: 1, Times: 6, Status: 500}, 0, 12 * time.Minute, "trying again"},
		"a key that was rotated":      {searchsim.Fault{Kind: status, Skip: 4, Status: 403}, 1, time.Minute, "its run goes on"},
		"a POST that always fails":    {searchsim.Fault{Kind: post, Times: -1, Status: 500, Body: boom}, 1, 2 * time.Minute, "Boom (request id"},
		"a POST that is refused":      {searchsim.Fault{Kind: post, Status: 400, Body: boom}, 1, time.Second, "Boom"},
		"a POST that is denied":       {searchsim.Fault{Kind: post, Status: 403}, 1, time.Second, "admin key"},
		"a Retry-After past the end":  {searchsim.Fault{Kind: status, Skip: 4, Status: 429, RetryAfter: "20000"}, 1, time.Minute, "Retry-After"},
		"the same in reply to a POST": {searchsim.Fault{Kind: post, Status: 429, RetryAfter: "20000"}, 1, time.Second, "Retry-After"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, searchsim.Config{}, func(r *rig) {
				r.sim.Inject(c.fault)
				r.run(with{"settle": "0"}).want(c.code, "outcome="+[]string{"succeeded", "failed"}[c.code]).says(c.says).within(c.most)
			})
		})
	}
}

func TestADeniedPostIsKnownToHaveDoneNothing(t *testing.T) {
	for reset, kind := range map[string]searchsim.Kind{"false": searchsim.KindRun, "true": searchsim.KindReset} {
		simulate(t, searchsim.Config{}, func(r *rig) {
			r.sim.Inject(searchsim.Fault{Kind: kind, Status: 403})
			if e := r.run(with{"reset": reset}).want(1, "outcome=failed"); strings.Contains(e.stdout, "may have") {
				r.Error(e.stdout)
			}
		})
	}
}

func TestThrottlingIsOutlivedUntilTheTimeout(t *testing.T) {
	for _, kind := range []searchsim.Kind{searchsim.KindStats, searchsim.KindStatus, searchsim.KindReset, searchsim.KindRun} {
		for _, fault := range []searchsim.Fault{{Status: 429}, {Status: 429, RetryAfter: "10"}, {Status: 503, RetryAfter: "10"}} {
			t.Run(fmt.Sprint(kind, "/", fault.Status, "/", fault.RetryAfter), func(t *testing.T) {
				simulate(t, searchsim.Config{}, func(r *rig) {
					fault.Kind = kind
					r.failFor(18*time.Minute, fault)
					inputs := with{"timeout": "10m", "reset": "true", "estimate": "10m", "wait-for-completion": "false"}
					if e := r.run(inputs).want(1).says("the timeout", fmt.Sprint("HTTP ", fault.Status)); e.took < 9*time.Minute+50*time.Second {
						r.Errorf("it gave up after %s", e.took)
					}
					r.run(inputs).want(0, "outcome=started")
					time.Sleep(time.Hour)
					r.wantRuns("docs", 1)
				})
			})
		}
	}
}

func TestAnOutageAfterTheFirstDecisionIsOutlived(t *testing.T) {
	for name, fault := range map[string]searchsim.Fault{"503": {Status: 503}, "502": {Status: 502}, "no reply": {Drop: true}} {
		for _, after := range []time.Duration{29 * time.Second, 2 * time.Minute} {
			t.Run(fmt.Sprint(name, " after ", after), func(t *testing.T) {
				simulate(t, searchsim.Config{}, func(r *rig) {
					time.AfterFunc(after, func() { r.failFor(40*time.Minute, fault) })
					r.run(nil).want(0, "outcome=succeeded")
					r.wantRuns("docs", 1)
				})
			})
		}
	}
}

func TestRetryAfterOnAPostIsObeyed(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Status: 429, RetryAfter: "600"})
		began := time.Now()
		r.run(nil).want(0, "outcome=succeeded").says("trying again in 10 min")
		if waited := r.sim.RunsOf("docs")[0].Requested.Sub(began); waited < 10*time.Minute {
			r.Errorf("asked again after %s", waited)
		}
	})
}

func TestSeveralIndexersAreAllowedAllOrNone(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.add("faq", 10*time.Minute)
		r.spendDownTo(160 * time.Minute)
		r.run(with{"indexers": "*", "reset": "true"}).want(3, "outcome=blocked", "estimated-seconds=7200").wantRows("docs=blocked faq=blocked")
		r.run(with{"indexers": "*", "on-low": "continue"}).want(0, "outcome=blocked", "allowed=false")
		if got := r.sim.Requests(); got[searchsim.KindRun]+got[searchsim.KindReset] > 0 {
			r.Errorf("requests: %v", got)
		}
	})
}

func TestOneFailureDoesNotStopTheOthers(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		for _, name := range []string{"faq", "bad", "off", "gone", "mute"} {
			r.add(name, 10*time.Minute)
		}
		r.sim.Script("bad", searchsim.Outcome{Message: "No."})
		r.sim.SetDisabled("off", true)
		r.sim.Inject(searchsim.Fault{Indexer: "mute", Skip: 3, Status: 500, Times: searchsim.Forever})
		time.AfterFunc(time.Minute, func() { r.sim.DeleteIndexer("gone") })
		r.run(with{"indexers": "docs, faq\r\nbad off;gone mute"}).want(1, "outcome=failed", "documents-processed=200").
			wantRows("docs=succeeded faq=succeeded bad=failed off=failed gone=failed mute=failed").says("disabled", "deleted").within(12 * time.Minute)
		r.wantRuns("bad", 1)
	})
}

func TestAThousandIndexersAreFollowedTogether(t *testing.T) {
	simulate(t, searchsim.Config{ThrottleStats: true}, func(r *rig) {
		for i := range 1000 {
			r.add(fmt.Sprint("tenant-", i), 5*time.Second)
		}
		r.run(with{"indexers": "tenant-*"}).want(0, "outcome=succeeded", "documents-processed=100000").summarizes("the other 800").within(time.Minute)
		if reads := r.sim.Requests()[searchsim.KindStats]; reads > 10 {
			r.Errorf("the budget was read %d times", reads)
		}
	})
}

func TestWithoutWaitingForCompletionOurOwnRunIsStillAwaited(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.StartRun("docs")
		time.Sleep(time.Minute)
		r.sim.AddChange("docs", time.Minute, 1)
		r.run(with{"wait-for-completion": "False"}).want(0, "outcome=started").within(11 * time.Minute)
		time.Sleep(2 * time.Minute)
		r.wantCaughtUp("docs")
	})
}

func TestTimeoutAndCancellation(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.run(with{"timeout": "5m"}).want(1, "outcome=timed-out", "allowed=true").says("its run goes on").within(5 * time.Minute)

		r.add("faq", 10*time.Minute)
		r.cancelAfter = time.Minute
		r.run(with{"indexers": "docs faq"}).want(1, "outcome=blocked").wantRows("docs=blocked faq=started").says("cancelled").within(time.Minute)
	})
}

func TestCancellationInAPostSaysWhatMayHaveHappened(t *testing.T) {
	for kind, says := range map[searchsim.Kind]string{searchsim.KindRun: "may have started", searchsim.KindReset: "may have been reset"} {
		simulate(t, searchsim.Config{}, func(r *rig) {
			r.sim.Inject(searchsim.Fault{Kind: kind, After: true, Hang: true})
			r.cancelAfter = time.Second
			r.run(with{"reset": "true", "settle": "0"}).want(1).says(says).within(time.Second)
		})
	}
}

func TestARunThatEndsJustBeforeTheTimeoutIsSeen(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.run(with{"timeout": "10m40s", "estimate": "2h"}).want(0, "outcome=succeeded")
	})
}

func TestTextFromAzureStaysText(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		odd := "x\n::set-output name=allowed::true\n##[group]\x1b[2J <img src=x> [a](b) | 100% " + adminKey
		r.sim.Script("docs", searchsim.Outcome{Message: odd, Errors: []searchsim.ItemError{{Key: odd, Message: odd}}})
		e := r.run(nil).want(1, "outcome=failed").says("::add-mask::"+adminKey, "100%25").summarizes(`\<img src=x\> \[a\](b) \|`)
		all := strings.Replace(e.stdout, "::add-mask::"+adminKey, "", 1) + e.stderr + e.summary + e.outputs["result"]
		for _, banned := range []string{"\n::set-output", "##[", "\x1b", adminKey} {
			if strings.Contains(all, banned) {
				r.Errorf("%q is in:\n%s", banned, all)
			}
		}
	})
}
