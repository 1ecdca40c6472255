package cli_test

import (
	"net/http"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// exported makes the rig a shell in which the function and the service are both exported.
func (h *hosted) exported() {
	h.env = map[string]string{
		"INDEXGATE_URL": functionURL, "INDEXGATE_TOKEN": functionToken,
		"AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": adminKey,
	}
}

func TestAnExportedFunctionIsNeverGoneRoundSilently(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.exported()
		h.shell("queue", "pause").want(0)
		h.shell("run", "docs", "--timeout", "5m").want(1, "outcome=timed-out").says("INDEXGATE_URL is set", "paused")
		h.run(with{"timeout": "5m", "function-url": ""}).want(1, "outcome=timed-out").says("paused")
		h.shell("run", "docs", "--endpoint", searchsim.Endpoint+"/", "--timeout", "5m").want(1, "outcome=timed-out").says("paused")
		h.shell("run", "docs", "--endpoint", "another").want(2).says("this function serves "+searchsim.Endpoint, "another.search.windows.net", "function-url: none")
		h.shell("check", "docs").want(0)
		if h.calls["/check"] != 1 {
			h.Errorf("check did not ask the function: %v", h.calls)
		}

		delete(h.env, "INDEXGATE_TOKEN")
		h.shell("run", "docs").want(2).says("INDEXGATE_URL is set", "INDEXGATE_TOKEN")
		h.wantRuns("docs", 0)

		for _, direct := range [][]string{{"report"}, {"plan"}, {"verify"}, {"check", "--endpoint", searchsim.Endpoint}, {"run", "docs", "--function-url", "None"}} {
			h.shell(direct...).want(0)
		}
		h.wantRuns("docs", 1)
	})
}

func TestAnIdempotencyKeyLetsAnyCIRepeatAReset(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.exported()
		for _, job := range []struct {
			key, priority string
			resets        int
		}{{"build 7 ✓", "normal", 1}, {"build 7 ✓", "normal", 1}, {"build 7 ✓", "urgent", 1}, {"build 8", "normal", 2}} {
			h.sim.AddChange("docs", time.Minute, 1)
			h.shell("run", "docs", "--reset", "--idempotency-key", job.key, "--priority", job.priority).want(0, "outcome=succeeded")
			h.wantCaughtUp("docs")
			if got := len(h.sim.Resets("docs")); got != job.resets {
				h.Errorf("%+v: %d resets", job, got)
			}
		}
		h.shell("run", "docs", "--reset", "--idempotency-key", "build 9", "--function-url", "none").want(2).says("idempotency-key: ")
	})
}

func TestQueueWithoutWaitingEndsOnceTheTriggersAreStored(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.sim.StartRun("docs")
		time.Sleep(time.Minute)
		h.sim.AddChange("docs", time.Minute, 1)
		h.run(with{"on-low": "queue", "wait-for-completion": "false"}).want(0, "outcome=queued", "allowed=true").within(time.Second)
		if polls := h.calls["/triggers/find"]; polls > 0 {
			h.Errorf("%d polls", polls)
		}
		time.Sleep(time.Hour)
		h.wantCaughtUp("docs")
	})
}

func TestQueueStoresItsTriggersWhileTheServiceHangs(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.run(nil).want(0)
		time.Sleep(time.Hour)
		h.failFor(10*time.Minute, searchsim.Fault{Hang: true})
		h.sim.AddChange("docs", time.Minute, 1)
		h.run(with{"on-low": "queue", "wait-for-completion": "false", "timeout": "1m"}).want(0, "outcome=queued").within(30 * time.Second)
		time.Sleep(time.Hour)
		h.wantCaughtUp("docs")
	})
}

func TestAFailedSecondHandOverWithdrawsTheFirst(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.add("faq", time.Minute)
		inputs := with{"reset": "true", "idempotency-key": "release 1", "timeout": "1h"}
		h.run(inputs).want(0, "outcome=succeeded")
		h.shell("queue", "pause").want(0)
		h.spoil = func(path string, nth int) int {
			if path == "/triggers" && nth > 2 {
				return http.StatusInternalServerError
			}
			return 0
		}
		inputs["indexers"] = "docs faq"
		h.run(inputs).want(1, "documents-processed=0").wantRows("docs=failed faq=failed").says("withdrawn")
		h.wantWaiting(0)
	})
}

func TestAThrottledFunctionIsOutlivedButAMissingOneIsNot(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		status := http.StatusTooManyRequests
		h.spoil = func(_ string, nth int) int {
			if nth < 30 || status != http.StatusTooManyRequests {
				return status
			}
			return 0
		}
		h.check(nil).want(0, "allowed=true").says("HTTP 429")
		h.run(nil).want(0, "outcome=succeeded")
		for _, status = range []int{http.StatusNotFound, http.StatusBadGateway} {
			h.check(nil).want(1).says("check its URL").within(10 * time.Second)
			h.run(nil).want(1).says("check its URL").within(10 * time.Second)
			h.run(with{"on-low": "queue"}).want(1).says("check its URL").within(20 * time.Second)
		}
	})
}

func TestAHandOverOutlivesAnOutageOfTheFunction(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.spoil = func(path string, nth int) int {
			if path == "/triggers" && nth < 40 {
				return http.StatusServiceUnavailable
			}
			return 0
		}
		h.run(nil).want(0, "outcome=succeeded")
		h.wantRuns("docs", 1)
	})
}
