//go:build unix

package cli_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

const mainPackage = "indexgate/action"

func TestTheActionLinksNothingOfTheFunction(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", mainPackage).Output()
	if err != nil || !strings.Contains(string(deps), "indexgate/internal/gate\n") {
		t.Fatalf("%v\n%s", err, deps)
	}
	if found := regexp.MustCompile(`(?m)^(github\.com/aws/|github\.com/prometheus/|.*bbolt|indexgate/internal/(queue|server|searchsim|function)).*`).FindAll(deps, -1); found != nil {
		t.Errorf("it links %q", found)
	}
}

func TestTheBinary(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "indexgate")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-X main.version=9.9.9", "-o", binary, mainPackage).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	sim := searchsim.New(searchsim.Config{APIKey: adminKey, StartDelay: searchsim.Immediately, Now: clocktest.FromMorning()})
	server := httptest.NewServer(sim)
	defer server.Close()
	// start returns the process, and a function that waits for its end.
	start := func(t *testing.T, env []string, args ...string) (*os.Process, func() ended) {
		dir := t.TempDir()
		var stdout, stderr strings.Builder
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Stdout, command.Stderr = &stdout, &stderr
		command.Env = append([]string{
			"GITHUB_OUTPUT=" + filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY=" + filepath.Join(dir, "summary"),
			"AZURE_SEARCH_ENDPOINT=" + server.URL, "AZURE_SEARCH_API_KEY=" + adminKey, "INPUT_SETTLE=0",
		}, env...)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		return command.Process, func() ended {
			if err := command.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
				t.Fatal(err)
			}
			return collect(ended{T: t, code: command.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}, dir)
		}
	}
	finish := func(_ *os.Process, wait func() ended) ended { return wait() }

	t.Run("as an Action and from a shell", func(t *testing.T) {
		sim.AddIndexer(searchsim.Indexer{Name: "docs"})
		sim.AddChange("docs", time.Millisecond, 3)
		finish(start(t, []string{"INPUT_MODE=run", "INPUT_INDEXERS=docs"})).want(0, "outcome=succeeded", "documents-processed=3")
		finish(start(t, []string{"INPUT_MIN-REMAINING=100%", "INPUT_ESTIMATE=1m"})).want(3, "allowed=false").says("::error::Blocked")
		finish(start(t, nil, "check", "dosc")).want(2).says("did you mean docs")
		finish(start(t, nil, "check", "--api-key", "wrong")).want(1, "reason=unknown")
		finish(start(t, []string{"GITHUB_OUTPUT=" + t.TempDir()})).want(1).says("write GITHUB_OUTPUT")
		finish(start(t, []string{"INDEXGATE_ULR=https://function.example"}, "run", "docs")).want(2).says("did you mean INDEXGATE_URL")
		finish(start(t, []string{"INDEXGATE_PORT=80", "INDEXGATE_DATA=queue.db"}, "check")).want(0)
		finish(start(t, nil, "--version")).want(0).says("indexgate 9.9.9")
	})

	for name, signal := range map[string]os.Signal{"sigint": os.Interrupt, "sigterm": syscall.SIGTERM} {
		t.Run(name+" in a request that hangs", func(t *testing.T) {
			sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: time.Hour})
			following := make(chan struct{}, 1)
			sim.Intercept(func(request searchsim.Request) *searchsim.Fault {
				if request.Kind != searchsim.KindStatus || request.Name != name || !sim.Busy(name) {
					return nil
				}
				following <- struct{}{}
				return &searchsim.Fault{Hang: true}
			})
			defer sim.Intercept(nil)
			process, wait := start(t, []string{"INPUT_MODE=run", "INPUT_INDEXERS=" + name})
			<-following
			if err := process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			wait().want(1, "allowed=true", "outcome=started").says("cancelled").summarizes("its run goes on")
		})
	}
}
