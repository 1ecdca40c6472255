package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function/host"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

var prompt = searchsim.Config{StartDelay: searchsim.Immediately}

func TestTheBinary(t *testing.T) {
	binary := peers.Build(t, "./functions/local", "-ldflags=-X main.version=1.2.3")
	for name, test := range map[string]func(*testing.T, string){
		"tells its version":                       tellsItsVersion,
		"refuses bad settings":                    refusesBadSettings,
		"runs a trigger after the refill":         runsAfterTheRefill,
		"takes the lease and ticks at once":       ticksAtOnce,
		"answers a request under way, then stops": stopsCleanly,
		"starts a held run with no tick":          startsAHeldRun,
		"refuses another service's queue":         refusesAnotherService,
		"logs a failed notification":              logsAFailedNotification,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, binary)
		})
	}
	for seed := range uint64(3) {
		t.Run(fmt.Sprintf("survives kill -9 with seed %d", seed), func(t *testing.T) {
			t.Parallel()
			survivesKills(t, binary, seed)
		})
	}
}

func tellsItsVersion(t *testing.T, binary string) {
	if out, err := exec.CommandContext(t.Context(), binary, "--version").Output(); err != nil || string(out) != "indexgate 1.2.3\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func refusesBadSettings(t *testing.T, binary string) {
	s := newSite(t, binary, prompt)
	refused := func(code int, setting, says string) {
		cmd := s.command(setting)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), says) {
			t.Errorf("%s gave %s: %s", setting, cmd.ProcessState, out)
		}
	}
	refused(host.ExitBadInput, "INDEXGATE_TOKEN=", "INDEXGATE_TOKEN is not set")
	refused(host.ExitBadInput, "INDEXGATE_DAILYCAP=1h", "INDEXGATE_DAILY_CAP")
	refused(host.ExitBadInput, "INDEXGATE_TICK=60", "has no unit")
	refused(host.ExitBadInput, "INDEXGATE_TICK=0", "INDEXGATE_TICK: it must be at least")
	refused(host.ExitBadInput, "INDEXGATE_LISTEN=localhost", "INDEXGATE_LISTEN")
	refused(host.ExitFailure, "INDEXGATE_DATA="+t.TempDir(), "INDEXGATE_DATA")
	truncated := filepath.Join(t.TempDir(), "truncated.db")
	s.start("INDEXGATE_DATA=" + truncated).kill()
	s.must(os.Truncate(truncated, 10_000))
	refused(host.ExitFailure, "INDEXGATE_DATA="+truncated, "it is truncated, and has 10000 of its")
	s.start("INDEXGATE_LISTEN= 0", "INDEXGATE_TICK=PT1M")
	refused(host.ExitFailure, "INDEXGATE_TICK=1m", "another process has it open")
}

func runsAfterTheRefill(t *testing.T, binary string) {
	var ahead atomic.Int64
	config, now := prompt, clocktest.FromMorning()
	config.Now = func() time.Time { return now().Add(time.Duration(ahead.Load())) }
	s := newSite(t, binary, config)
	s.sim.Spend(24 * time.Hour)

	p := s.start()
	s.awaitTick(p) // The trigger's own reading of the budget has only 2 seconds.
	trigger := s.trigger(p)
	if trigger.Hold != api.HoldBudget {
		t.Fatalf("got %+v", trigger)
	}
	p.kill()
	p = s.start()
	ahead.Add(int64(15 * time.Hour))
	s.awaitSuccess(p, trigger.ID)
	if runs := s.sim.Runs(); len(runs) != 1 || runs[0].Ending != searchsim.Finished {
		t.Errorf("ran %+v", runs)
	}
}

func ticksAtOnce(t *testing.T, binary string) {
	s := newSite(t, binary, prompt)
	s.sim.Inject(searchsim.Fault{Kind: searchsim.KindStats, Hang: true})
	p := s.start("INDEXGATE_TICK=1h")
	s.until("a tick holds the lease", func() bool { return s.sim.Requests()[searchsim.KindStats] > 0 })
	p.kill()

	s.awaitTick(s.start("INDEXGATE_TICK=1h"))
}

func startsAHeldRun(t *testing.T, binary string) {
	s := newSite(t, binary, prompt)
	p := s.start("INDEXGATE_TICK=1h", "INDEXGATE_SETTLE=3s")
	s.awaitTick(p)
	if trigger := s.trigger(p); trigger.Hold != api.HoldSettling {
		t.Fatalf("got %+v", trigger)
	}
	s.until("the run is asked for", func() bool { return s.sim.Requests()[searchsim.KindRun] > 0 })
}

func refusesAnotherService(t *testing.T, binary string) {
	s, other := newSite(t, binary, prompt), newSite(t, binary, prompt)
	s.start().kill()
	cmd := s.command("AZURE_SEARCH_ENDPOINT=" + other.endpoint)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != host.ExitBadInput || !strings.Contains(string(out), "INDEXGATE_MOVE_FROM") {
		t.Errorf("%s: %s", cmd.ProcessState, out)
	}
	if requests := other.sim.Requests(); requests.Total() > 0 {
		t.Errorf("the other service was asked %v", requests)
	}
	s.awaitTick(s.start("AZURE_SEARCH_ENDPOINT="+other.endpoint, "INDEXGATE_MOVE_FROM="+s.endpoint))
}

func stopsCleanly(t *testing.T, binary string) {
	s := newSite(t, binary, prompt)
	p := s.start()
	s.sim.Intercept(func(r searchsim.Request) *searchsim.Fault {
		if r.Kind != searchsim.KindStatus {
			return nil
		}
		s.sim.Intercept(nil)
		if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Error(err)
		}
		return &searchsim.Fault{Status: http.StatusServiceUnavailable} // The request outlasts the signal while it backs off.
	})
	trigger := s.trigger(p)
	<-p.exited
	if !p.cmd.ProcessState.Success() || !strings.HasSuffix(p.log.String(), `"msg":"stopped"}`+"\n") {
		t.Errorf("%s, after: %s", p.cmd.ProcessState, &p.log)
	}
	s.awaitSuccess(s.start(), trigger.ID)
}

func logsAFailedNotification(t *testing.T, binary string) {
	s := newSite(t, binary, prompt)
	s.sim.Spend(24 * time.Hour)
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	p := s.start("INDEXGATE_NOTIFY_URL=" + receiver.URL + "/secret")
	s.awaitTick(p)
	s.must(p.cmd.Process.Signal(syscall.SIGTERM))
	if <-p.exited; !strings.Contains(p.log.String(), "the notification was not delivered") {
		t.Errorf("it logged: %s", &p.log)
	}
}
