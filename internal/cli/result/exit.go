package result

import (
	"errors"
	"fmt"

	"indexgate/internal/names"
)

// The exit codes.
const (
	ExitPass     = 0
	ExitError    = 1 // also a run that failed or timed out
	ExitBadInput = 2
	ExitBlocked  = 3 // the budget is in the way
)

// InputError is an input that is wrong, or that cannot be honoured.
type InputError struct{ Err error }

func (e InputError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e InputError) Unwrap() error { return e.Err }

// BadInput returns an InputError whose message opens with the name of the input.
func BadInput(name, format string, args ...any) error {
	return InputError{fmt.Errorf(name+": "+format, args...)}
}

// BlockedError says why the budget is in the way.
type BlockedError string

func (e BlockedError) Error() string { return string(e) }

// ExitCode returns the exit code of a step that ended with err.
func ExitCode(err error) int {
	_, wrong := errors.AsType[InputError](err)
	_, unknown := errors.AsType[*names.NotFoundError](err)
	_, blocked := errors.AsType[BlockedError](err)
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
