// Package cli is the Action and the command line: it connects to the service or the function, runs the
// mode that the inputs name, and writes the outputs.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/cli/console"
	"indexgate/internal/cli/input"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/clock"
	"indexgate/internal/gate"
)

// System is all that the program takes from outside.
type System struct {
	Version string
	// Args are those after the program's name. With none, the inputs come from INPUT_*.
	Args   []string
	Getenv func(string) string
	// Environ is the whole environment, which is read only to find misspelt variables.
	Environ        []string
	Stdout, Stderr io.Writer
	// Terminal means that a person is watching Stderr.
	Terminal bool
	// Clock defaults to the machine's, and Transport to the network.
	Clock     clock.Clock
	Transport http.RoundTripper
}

// invocation is what a mode works with. The mode fills in the result, and returns an error that
// decides the exit code.
type invocation struct {
	progress.Step
	in     input.Values
	runner console.Runner

	// A mode works either on the service or through the function.
	gate     gate.Gate
	function *api.Client

	// summary is the Markdown of the pages shown. If there is none, it is written from the result.
	summary strings.Builder
	// reply, if set, takes the place of the result in --json and in the output "result".
	reply any
}

// show prints a page and adds it to the step summary.
func (s *invocation) show(p *view.Page) {
	s.Log.Print(p.Terminal())
	s.summary.WriteString(p.Markdown())
}

var modes = map[input.Mode]func(context.Context, *invocation) error{
	input.ModeCheck: checkMode, input.ModeRun: runMode, input.ModeReport: reportMode, input.ModePlan: planMode, input.ModeVerify: verifyMode,
	input.ModeQueue: queueMode, input.ModeStatus: statusMode, input.ModeRules: rulesMode,
}

// Main runs the program and returns its exit code. Ending ctx cancels the step, which still writes its outputs.
func Main(ctx context.Context, sys System) int {
	if sys.Clock == nil {
		sys.Clock = clock.Real{}
	}
	s := &invocation{runner: console.NewRunner(sys.Getenv, sys.Stdout, len(sys.Args) > 0)}
	line, err := input.Parse(sys.Args, s.runner, sys.Stdout, sys.Stderr)
	logTo, jsonTo := sys.Stdout, io.Discard
	if line.JSON {
		logTo, jsonTo = sys.Stderr, sys.Stdout
	}
	s.Log, s.Result = console.New(logTo, sys.Stderr, s.runner, sys.Terminal), result.New()
	for _, secret := range line.Secrets(sys.Getenv) {
		s.Log.Hide(secret)
	}
	switch {
	case err == nil && line.WantsHelp():
		return result.ExitCode(line.PrintUsage())
	case err == nil && line.WantsVersion():
		s.Log.Print("indexgate " + sys.Version)
		return result.ExitPass
	case err == nil:
		s.in, err = line.Values(sys.Getenv)
	}
	if err == nil {
		err = perform(ctx, sys, s)
	}
	return finish(s, err, jsonTo)
}

// perform runs the mode within the timeout.
func perform(ctx context.Context, sys System, s *invocation) error {
	s.Options, s.Timer = s.in.Options, progress.StartTimer(sys.Clock, s.in.Timeout)
	ctx, cancel := context.WithTimeout(ctx, s.in.Timeout)
	defer cancel()
	err := connect(sys, s)
	if err == nil {
		err = modes[s.in.Mode](ctx, s)
	}
	switch stop := s.Timer.Err(ctx); {
	case errors.Is(err, context.Canceled):
		return progress.ErrCancelled
	case errors.Is(err, context.DeadlineExceeded) && stop != nil:
		return fmt.Errorf("%w: %w", stop, err)
	}
	return err
}
