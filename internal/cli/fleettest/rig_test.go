// Package fleettest_test drives report, plan and verify, the commands that read a whole service,
// through the real binary against the simulated service.
package fleettest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"indexgate/internal/cli"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

const key = "an-admin-key-for-tests"

var midnight = time.Date(2026, time.November, 3, 0, 0, 0, 0, time.UTC)

// program is the built binary.
type program string

// withProgram builds the binary once, and runs each scenario under its function's name.
func withProgram(t *testing.T, scenarios ...func(*testing.T, program)) {
	t.Parallel()
	binary := program(peers.Build(t, "./action"))
	for _, scenario := range scenarios {
		t.Run(filepath.Ext(runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name())[1:], func(t *testing.T) {
			t.Parallel()
			scenario(t, binary)
		})
	}
}

// service is a simulated service whose clock starts at midnight and moves only when told.
type service struct {
	*searchsim.Service
	t     testing.TB
	clock *clocktest.Virtual
	url   string
}

func newService(t testing.TB, config searchsim.Config) *service {
	t.Helper()
	s := &service{t: t, clock: clocktest.NewVirtual(midnight)}
	config.Now, config.APIKey = s.clock.Now, key
	s.Service = searchsim.New(config)
	s.serve(s.Service)
	return s
}

// serve has the given handler answer the program from now on.
func (s *service) serve(handler http.Handler) {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	s.url = server.URL
}

// until moves the clock to the given time after the first midnight.
func (s *service) until(d time.Duration) { s.clock.Advance(midnight.Add(d).Sub(s.clock.Now())) }

// steady adds an indexer whose every run takes length and processes ten documents.
func (s *service) steady(name string, length, interval time.Duration) {
	s.AddIndexer(searchsim.Indexer{Name: name, FullPass: length, Documents: 10, NoChangeTracking: true, DataSource: "blobs",
		Schedule: searchsim.Schedule{Interval: interval, Start: midnight}})
}

// thousand adds indexers that ask for 100 hours a day, all on the hour.
func (s *service) thousand() {
	for i := range 1000 {
		s.steady(fmt.Sprintf("tenant-%04d", i), time.Duration(5+i%21)*time.Second, time.Hour)
	}
}

// three adds indexers that ask for 38 hours a day.
func (s *service) three() {
	s.steady("catalog", 55*time.Minute, time.Hour)
	s.steady("manuals", 18*time.Minute, 30*time.Minute)
	s.steady("tickets", time.Minute, 15*time.Minute)
}

type outcome struct {
	t                       testing.TB
	code                    int
	stdout, stderr, summary string
	outputs                 string
}

func (s *service) environment() map[string]string {
	dir := s.t.TempDir()
	return map[string]string{
		"AZURE_SEARCH_ENDPOINT": s.url, "AZURE_SEARCH_API_KEY": key,
		"GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"), "GITHUB_OUTPUT": filepath.Join(dir, "outputs"),
	}
}

func (s *service) outcome(code int, stdout, stderr *bytes.Buffer, env map[string]string) outcome {
	summary, _ := os.ReadFile(env["GITHUB_STEP_SUMMARY"])
	outputs, _ := os.ReadFile(env["GITHUB_OUTPUT"])
	return outcome{s.t, code, stdout.String(), stderr.String(), string(summary), string(outputs)}
}

// run runs the binary. Arguments of the form INPUT_NAME=value go in its environment, as for the Action.
func (s *service) run(binary program, args ...string) outcome {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), string(binary))
	env := s.environment()
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for _, arg := range args {
		if strings.HasPrefix(arg, "INPUT_") {
			cmd.Env = append(cmd.Env, arg)
		} else {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	return s.outcome(cmd.ProcessState.ExitCode(), &stdout, &stderr, env)
}

// call runs the program in this process, on the service's clock and with a terminal, for what waits.
func (s *service) call(args ...string) outcome {
	env := s.environment()
	var stdout, stderr bytes.Buffer
	code := cli.Main(s.t.Context(), cli.System{
		Args: args, Getenv: func(name string) string { return env[name] }, Stdout: &stdout, Stderr: &stderr, Terminal: true, Clock: s.clock,
	})
	return s.outcome(code, &stdout, &stderr, env)
}

func (o outcome) exits(code int) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit %d, want %d\n%.3000s\n%.3000s", o.code, code, o.stdout, o.stderr)
	}
	return o
}

func (o outcome) says(phrases ...string) outcome {
	o.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.stdout+o.stderr, phrase) {
			o.t.Errorf("no %q in\n%.5000s\n%.2000s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

func (o outcome) omits(phrases ...string) outcome {
	o.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(o.stdout+o.stderr+o.summary, phrase) {
			o.t.Errorf("found %q in\n%.5000s\n%.2000s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

func decode[Reply any](o outcome) (reply Reply) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &reply); err != nil {
		o.t.Fatalf("%v in %.500s", err, o.stdout)
	}
	return reply
}

func refuse(kind searchsim.Kind, indexer string) searchsim.Fault {
	return searchsim.Fault{Kind: kind, Indexer: indexer, Times: searchsim.Forever, Status: http.StatusForbidden, Body: searchsim.ErrorBody("Not for you")}
}

// rewriting passes each reply's body through edit.
func rewriting(next http.Handler, edit func(path string, body []byte) []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.Header().Set("Date", reply.Header().Get("Date"))
		w.WriteHeader(reply.Code)
		_, _ = w.Write(edit(r.URL.Path, reply.Body.Bytes()))
	})
}
