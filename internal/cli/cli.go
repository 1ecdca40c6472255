// Package cli is the Action and the command line: inputs, modes, the waiting, and outputs.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/clock"
	"indexgate/internal/gate"
	"indexgate/internal/names"
)

// System is all that the program takes from outside.
type System struct {
	Version string
	// Args are those after the program's name. With none, the inputs come from INPUT_*.
	Args           []string
	Getenv         func(string) string
	Stdout, Stderr io.Writer
	// Terminal means that a person is watching Stderr.
	Terminal bool
	// Clock defaults to the machine's, and Transport to the network.
	Clock     clock.Clock
	Transport http.RoundTripper
}

// The exit codes.
const (
	ExitPass     = 0
	ExitError    = 1 // also a run that failed or timed out
	ExitBadInput = 2
	ExitBlocked  = 3 // the budget is in the way
)

// step is one invocation. A mode reads in, works through gate or function, writes to the console,
// fills in result and summary, and returns an error that decides the exit code.
type step struct {
	System
	*console
	runner   runner
	in       inputs
	deadline time.Time // on Clock

	gate     gate.Gate
	function *api.Client // nil unless function-url is given

	result  result
	summary strings.Builder // Markdown; if a mode leaves it empty, it is written from the result
	// reply, if set, is what --json prints in place of the result.
	reply any
}

// Main runs the program and returns its exit code. Ending ctx cancels the step, which still writes its outputs.
func Main(ctx context.Context, sys System) int {
	if sys.Clock == nil {
		sys.Clock = clock.Real{}
	}
	s := &step{System: sys, runner: newRunner(sys), result: newResult()}
	line, err := parse(sys, s.runner)
	s.console = newConsole(sys, s.runner, line.JSON)
	for _, secret := range line.secrets(sys.Getenv) {
		s.hide(secret)
	}
	switch {
	case err == nil && (line.Help || fold(line.Command) == "help"):
		return exitCode(line.printUsage())
	case err == nil && (line.Version || fold(line.Command) == "version"):
		s.print("indexgate " + sys.Version)
		return ExitPass
	case err == nil:
		s.in, err = line.inputs(sys.Getenv)
	}
	if err == nil {
		err = s.perform(ctx)
	}
	return s.finish(err, line.JSON)
}

func (s *step) perform(ctx context.Context) error {
	s.deadline = s.Clock.Now().Add(s.in.timeout)
	ctx, cancel := context.WithTimeout(ctx, s.in.timeout)
	defer cancel()
	if err := s.connect(); err != nil {
		return err
	}
	err := s.dispatch(ctx)
	switch {
	case errors.Is(err, context.Canceled):
		return errCancelled
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: %w", s.timedOut(), err)
	}
	return err
}

func (s *step) dispatch(ctx context.Context) error {
	switch {
	case s.in.mode == modeCheck:
		return s.check(ctx)
	case s.in.mode == modeReport:
		return s.report(ctx)
	case s.in.mode == modePlan:
		return s.plan(ctx)
	case s.in.mode == modeVerify:
		return s.verify(ctx)
	case s.in.mode == modeQueue:
		return s.queue(ctx)
	case s.function != nil:
		return s.handOver(ctx)
	}
	return s.run(ctx)
}

// inputError is an input that is wrong, or that cannot be honoured.
type inputError struct{ error }

// badInput returns an error that names the input, and exits with ExitBadInput.
func badInput(name, format string, args ...any) error {
	return inputError{fmt.Errorf(name+": "+format, args...)}
}

// blockedError says why the budget is in the way, and exits with ExitBlocked.
type blockedError string

func (e blockedError) Error() string { return string(e) }

func exitCode(err error) int {
	_, wrong := errors.AsType[inputError](err)
	_, unknown := errors.AsType[*names.NotFoundError](err)
	_, blocked := errors.AsType[blockedError](err)
	switch {
	case err == nil:
		return ExitPass
	case wrong || unknown:
		return ExitBadInput
	case blocked:
		return ExitBlocked
	}
	return ExitError
}
