package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/store"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const (
	functionURL   = "https://function.example"
	functionToken = "function-token-0123456789abcdef0123456789"
)

// hosted is a rig whose steps go through the real function, which ticks each minute.
type hosted struct {
	*rig
	handler http.Handler
	store   store.Store

	mu    sync.Mutex
	calls map[string]int // by path
	// spoil, if set, may answer a request with a status in the function's place.
	spoil func(path string, nth int) int
	// hangsOn is a path that gets no reply.
	hangsOn string
}

func host(t *testing.T, config searchsim.Config, settings map[string]string, test func(*hosted)) {
	t.Helper()
	simulate(t, config, func(r *rig) {
		env := r.env
		env["INDEXGATE_TOKEN"] = functionToken
		read, err := function.ReadSettings(func(name string) string { return settings[name] + env[name] })
		if err != nil {
			r.Fatal(err)
		}
		var f *function.Function
		items := memstore.New()
		alarm := func(_ context.Context, after time.Duration, indexers []string) error {
			time.AfterFunc(after, func() { _ = f.Wake(r.Context(), indexers) })
			return nil
		}
		f, err = function.New(read, function.Options{Store: items, Transport: r.sim, Alarm: alarm})
		if err != nil {
			r.Fatal(err)
		}
		go func() {
			for ticks := time.Tick(time.Minute); ; {
				select {
				case <-ticks:
					_, _ = f.Tick(r.Context())
				case <-r.Context().Done():
					return
				}
			}
		}()
		h := &hosted{rig: r, handler: f.Handler(), store: items, calls: map[string]int{}}
		r.transport, r.env = h, map[string]string{
			"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "7", "GITHUB_JOB": "index", "GITHUB_ACTION": "__self",
			"INPUT_FUNCTION-URL": functionURL, "INPUT_FUNCTION-TOKEN": functionToken, "INDEXGATE_URL": functionURL, "INDEXGATE_TOKEN": functionToken,
		}
		test(h)
	})
}

func (h *hosted) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.URL.String(), functionURL) {
		return h.sim.RoundTrip(request)
	}
	if request.URL.Path == h.hangsOn {
		<-request.Context().Done()
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	h.mu.Lock()
	h.calls[request.URL.Path]++
	nth := h.calls[request.URL.Path]
	h.mu.Unlock()
	reply := httptest.NewRecorder()
	if h.spoil != nil && h.spoil(request.URL.Path, nth) != 0 {
		reply.WriteHeader(h.spoil(request.URL.Path, nth))
	} else {
		h.handler.ServeHTTP(reply, request)
	}
	return reply.Result(), nil
}

func (h *hosted) wantWaiting(want int) {
	h.Helper()
	var queue api.Queue
	e := h.shell("queue", "--json")
	if err := json.Unmarshal([]byte(e.stdout), &queue); err != nil || e.code != 0 || len(queue.Waiting) != want {
		h.Errorf("want %d waiting: %v\n%s%s", want, err, e.stdout, e.stderr)
	}
}

func TestCheckAsksTheFunction(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.spendDownTo(2 * time.Hour)
		h.check(with{"indexers": "docs"}).want(3, "reason=low-budget", "remaining-seconds=7200", "estimated-seconds=600").summarizes("2 h of 24 h left")
		h.check(with{"indexers": "docs", "min-remaining": "1h"}).want(0, "reason=ok").says("started nothing")
		h.check(with{"indexers": "dosc"}).want(2, "reason=unknown").says("did you mean docs")
		h.check(with{"function-token": "wrong-token"}).want(1, "allowed=false", "reason=unknown").says("token")
		h.check(with{"on-low": "wait", "timeout": "15h"}).want(0, "allowed=true")
		h.wantRuns("docs", 0)
	})
}

func TestRunHandsOverInOneRequestAndFollowsTogether(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.add("faq", 5*time.Minute)
		h.add("off", time.Minute)
		h.sim.SetDisabled("off", true)
		h.sim.Script("faq", searchsim.Outcome{Errors: []searchsim.ItemError{{Key: "a.pdf", Message: "Could not parse"}}})
		h.run(with{"indexers": "docs faq"}).want(0, "allowed=true", "reason=ok", "outcome=partial", "documents-processed=200", "documents-failed=1", "remaining-seconds=86400").
			wantRows("docs=succeeded faq=partial").summarizes("| docs | 10 min | 10 min | succeeded | 100 |", "| faq | a.pdf | Could not parse |").within(14 * time.Minute)
		if h.calls["/triggers"] != 1 || h.calls["/triggers/find"] > 40 {
			h.Errorf("calls: %v", h.calls)
		}
		h.run(with{"indexers": "off"}).want(1, "outcome=failed").says("disabled")
		h.run(with{"indexers": "nope-*"}).want(2, "allowed=false")
		h.run(with{"wait-for-completion": "false"}).want(0, "outcome=started").within(2 * time.Minute)
	})
}

func TestOnLowThroughTheFunction(t *testing.T) {
	for name, c := range map[string]struct {
		inputs  with
		code    int
		want    string
		waiting int
	}{
		"fail":           {nil, 3, "outcome=blocked allowed=false reason=quota-exhausted remaining-seconds=0", 0},
		"continue":       {with{"on-low": "continue"}, 0, "outcome=blocked allowed=false", 0},
		"queue":          {with{"on-low": "queue"}, 0, "outcome=queued allowed=false reason=quota-exhausted", 1},
		"too short wait": {with{"on-low": "wait"}, 3, "outcome=blocked", 0},
	} {
		t.Run(name, func(t *testing.T) {
			host(t, searchsim.Config{}, nil, func(h *hosted) {
				h.spendDownTo(0)
				h.run(c.inputs).want(c.code, strings.Fields(c.want)...).within(10 * time.Second)
				h.wantWaiting(c.waiting)
				time.Sleep(h.untilRefill() + time.Hour)
				h.wantRuns("docs", c.waiting)
			})
		})
	}
}

func TestAQuotaStopThroughTheFunction(t *testing.T) {
	for onLow, c := range map[string]struct {
		code int
		want string
	}{"fail": {3, "outcome=interrupted allowed=false"}, "wait": {0, "outcome=succeeded allowed=true reason=ok refills-at=2000-01-03T00:00:00Z"}} {
		for name, config := range unknowns {
			t.Run(onLow+"/"+name, func(t *testing.T) {
				host(t, config, nil, func(h *hosted) {
					time.Sleep(h.untilRefill() - time.Hour)
					h.sim.AddChange("docs", time.Hour, 600)
					h.spendAfter(20 * time.Minute)
					h.run(with{"on-low": onLow}).want(c.code, strings.Fields(c.want)...)
				})
			})
		}
	}
}

func TestRacingWorkflowsCannotSpendTheSameSeconds(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		names := []string{"a", "b", "c"}
		for _, name := range names {
			h.add(name, 100*time.Minute)
		}
		h.spendDownTo(3 * time.Hour)
		codes := make(chan int, len(names))
		for _, name := range names {
			go func() { codes <- h.run(with{"indexers": name, "priority": "urgent"}).code }()
		}
		if sum := <-codes + <-codes + <-codes; sum != 6 || len(h.sim.Runs()) != 1 {
			h.Errorf("the exit codes add up to %d, want one pass and two blocks; runs: %+v", sum, h.sim.Runs())
		}
	})
}

func TestLeavingEarlyWithdrawsUnlessOnLowIsQueue(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.shell("queue", "pause").want(0)
		h.run(with{"timeout": "10m"}).want(1, "outcome=timed-out").says("paused", "withdrawn").within(10 * time.Minute)
		h.wantWaiting(0)
		h.shell("queue", "resume").want(0)

		h.spendDownTo(0)
		h.cancelAfter = time.Hour
		h.run(with{"on-low": "wait", "timeout": "15h"}).want(1, "outcome=blocked", "allowed=false").says("cancelled", "withdrawn").within(time.Hour)
		h.wantWaiting(0)
	})
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.sim.StartRun("docs")
		time.Sleep(time.Minute)
		h.run(with{"on-low": "queue", "timeout": "2m"}).want(0, "outcome=queued")
		time.Sleep(time.Hour)
		h.wantRuns("docs", 2)
	})
}

func TestACancelledStepLeavesInTimeWhenTheFunctionHangs(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.spendDownTo(0)
		h.hangsOn, h.cancelAfter = "/triggers/withdraw", time.Second
		h.run(nil).want(1, "outcome=blocked").says("may still be waiting").within(10 * time.Second)
	})
}

func TestRunningAJobAgain(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		again := func(inputs with, resets int) {
			h.Helper()
			h.sim.AddChange("docs", time.Minute, 1)
			h.run(inputs).want(0, "outcome=succeeded")
			h.wantCaughtUp("docs")
			if got := len(h.sim.Resets("docs")); got != resets {
				h.Errorf("%d resets, want %d", got, resets)
			}
		}
		again(nil, 0)
		again(nil, 0)
		again(with{"reset": "true"}, 1)
		h.env["GITHUB_RUN_ATTEMPT"] = "2"
		again(with{"reset": "true"}, 1)
		h.env["GITHUB_RUN_ID"] = "8"
		again(with{"reset": "true"}, 2)
	})
}

func TestTroubleWithTheFunction(t *testing.T) {
	for name, c := range map[string]struct {
		status, lastBad, code int
		want                  string
		most                  time.Duration
	}{
		"that passes":             {502, 12, 0, "outcome=succeeded", 14 * time.Minute},
		"that lasts half an hour": {502, 120, 0, "outcome=succeeded", 40 * time.Minute},
		"a fault that persists":   {500, 1000, 1, "outcome=failed", 14 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			host(t, searchsim.Config{}, nil, func(h *hosted) {
				h.spoil = func(path string, nth int) int {
					if path == "/triggers/find" && nth <= c.lastBad {
						return c.status
					}
					return 0
				}
				h.run(nil).want(c.code, c.want).says(fmt.Sprint("HTTP ", c.status)).within(c.most)
			})
		})
	}
}

func TestWithAzureDownOnlyQueuePasses(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.sim.Inject(searchsim.Fault{Status: 503, Times: searchsim.Forever})
		h.run(with{"on-low": "continue"}).want(1, "allowed=false", "reason=unknown").within(time.Minute)
		h.wantWaiting(0)
		h.run(with{"on-low": "queue"}).want(0, "outcome=queued", "allowed=false", "reason=unknown").within(2 * time.Minute)
		h.wantWaiting(1)
	})
}

func TestInputsThatTheFunctionCannotHonour(t *testing.T) {
	host(t, searchsim.Config{}, map[string]string{"INDEXGATE_DAILY_CAP": "6h"}, func(h *hosted) {
		h.run(with{"min-remaining": "50%"}).want(2).says("::error::min-remaining: ")
		h.run(with{"daily-cap": "1h"}).want(2).says("::error::daily-cap: ")
		h.check(with{"on-low": "queue"}).want(2).says("::error::on-low: ")
		h.step("report", nil).want(2).says("::error::function-url: ")
		h.wantRuns("docs", 0)
		h.run(with{"daily-cap": "PT6H", "min-remaining": "10 %"}).want(0, "outcome=succeeded", "remaining-seconds=21600")
	})
}

func TestTheQueueCommand(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.add("off", time.Minute)
		h.sim.SetDisabled("off", true)
		h.run(with{"indexers": "off"}).want(1)
		h.shell("queue", "pause").want(0).says("Paused")
		h.run(with{"on-low": "queue"}).want(0, "outcome=queued")
		h.shell("queue").want(0).says("1 waiting, 0 running, 1 failed", "is paused", "\ndocs ", "\noff ", "disabled")

		h.shell("queue", "cancel").want(2).says("indexers: ")
		h.shell("queue", "cancel", "d*").want(0).says("Cancelled 1 trigger of docs")
		h.sim.SetDisabled("off", false)
		h.shell("queue", "retry").want(0).says("Triggered again: off")
		h.shell("queue", "resume").want(0).says("Resumed")
		time.Sleep(10 * time.Minute)
		h.wantRuns("docs", 0)
		h.wantCaughtUp("off")
		h.shell("queue", "--function-token", "wrong-token").want(1)
	})
}

func TestTheQueueCommandFailsWhileTheFunctionCannotWork(t *testing.T) {
	for name, fault := range map[string]searchsim.Fault{
		"the service is down":  {Status: 503},
		"it refuses every run": {Kind: searchsim.KindRun, Status: 403},
	} {
		t.Run(name, func(t *testing.T) {
			host(t, searchsim.Config{}, nil, func(h *hosted) {
				time.Sleep(2 * time.Minute)
				h.shell("queue").want(0).says("OK (")
				h.failFor(30*time.Minute, fault)
				h.run(with{"on-low": "queue", "wait-for-completion": "false"}).want(0, "outcome=queued")
				time.Sleep(20 * time.Minute)

				var queue api.Queue
				if e := h.shell("queue", "--json").want(1); json.Unmarshal([]byte(e.stdout), &queue) != nil || queue.Health == nil {
					h.Fatalf("got %s", e.stdout)
				}
				h.shell("queue").want(1).says(fmt.Sprintf("CRITICAL (%s): %s\n", queue.Health.State, queue.Health.Headline), fmt.Sprint("HTTP ", fault.Status))
				time.Sleep(2 * time.Hour)
				h.shell("queue").want(0)
			})
		})
	}
}

func TestAStepOutlivesTheServiceThrottlingTheFunction(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.failFor(8*time.Minute, searchsim.Fault{Status: 429, RetryAfter: "20"})
		h.check(with{"indexers": "docs"}).want(0, "allowed=true")
		time.Sleep(time.Hour)
		h.failFor(8*time.Minute, searchsim.Fault{Status: 429})
		h.run(nil).want(0, "outcome=succeeded")
	})
}

func TestTheQueueCommandShowsAndClearsADamagedRecord(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.shell("queue", "pause").want(0)
		h.run(with{"on-low": "queue"}).want(0, "outcome=queued")
		item, err := h.store.Get(h.Context(), "indexer/docs")
		if err == nil {
			item.Data = item.Data[:len(item.Data)/2]
			_, err = h.store.Put(h.Context(), item)
		}
		if err != nil {
			h.Fatal(err)
		}
		time.Sleep(2 * time.Minute)
		h.shell("queue").says("DAMAGED", "\ndocs ")
		h.shell("queue", "cancel", "docs").want(0).says("Removed the damaged records of docs")
		h.shell("queue").omits("DAMAGED")
	})
}
