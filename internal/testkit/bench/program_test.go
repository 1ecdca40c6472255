//go:build peers

package bench

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"indexgate/internal/testkit/peers"
)

// program is a command that sees only PATH and its own environment.
type program struct {
	argv, env []string
}

func (p program) with(args ...string) program {
	return program{slices.Concat(p.argv, args), p.env}
}

func (p program) withEnv(env ...string) program {
	return program{p.argv, slices.Concat(p.env, env)}
}

// exit runs the program, and returns its exit code and all that it printed.
func (p program) exit(b *testing.B) (int, string) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), p.argv[0], p.argv[1:]...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, p.env...)
	output, err := cmd.CombinedOutput()
	if _, ended := errors.AsType[*exec.ExitError](err); err != nil && !ended {
		b.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(output)
}

func (p program) pass(b *testing.B) {
	b.Helper()
	if code, output := p.exit(b); code != 0 {
		b.Fatalf("%s ended with exit code %d:\n%s", p.argv, code, output)
	}
}

// peakMB runs the program, and returns its most resident memory. GNU time stands between, because
// Linux charges a child of this process with this process's own memory.
func (p program) peakMB(b *testing.B) float64 {
	b.Helper()
	file := filepath.Join(b.TempDir(), "peak")
	program{[]string{peers.Tool(b, "time"), "--format=%M", "--output=" + file}, p.env}.with(p.argv...).pass(b)
	text, readErr := os.ReadFile(file)
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		b.Fatal(errors.Join(readErr, err))
	}
	return kib * 1024 / 1e6
}

// runnerEnv is what a runner gives a step.
func runnerEnv(b *testing.B) []string {
	b.Helper()
	dir := b.TempDir()
	env := []string{"GITHUB_ACTIONS=true"}
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			b.Fatal(err)
		}
		env = append(env, name+"="+filepath.Join(dir, name))
	}
	return env
}

// buildAction has the launcher fill a cache, as a job's first step does. It returns the step, and
// the very binary that the step runs.
func buildAction(b *testing.B) (step, binary program) {
	b.Helper()
	cache := b.TempDir()
	step = program{
		[]string{peers.Tool(b, "node"), filepath.Join(peers.Root(), "action", "launcher.js")},
		append(runnerEnv(b), "RUNNER_TOOL_CACHE="+cache),
	}
	program{step.argv, slices.Concat(os.Environ(), step.env, newService(b, 0, 0, plain).env())}.pass(b)
	built, _ := filepath.Glob(filepath.Join(cache, "indexgate", "*", "*", "indexgate"))
	if len(built) != 1 {
		b.Fatalf("the launcher's cache holds %v, want one binary", built)
	}
	return step, program{argv: built}
}
