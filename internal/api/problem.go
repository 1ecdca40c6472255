package api

import (
	"cmp"
	"errors"
	"time"

	"indexgate/internal/web"
)

// ProblemType is the media type of a Problem.
const ProblemType = "application/problem+json"

// Problem is the body of every refusal (RFC 9457), and the error that Client gives for one.
type Problem struct { //nolint:errname // The RFC's name.
	Title  string `json:"title"` // the status's name
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Field is the field or header of the request that is at fault, if one is.
	Field string `json:"field,omitempty"`
	// Line is the line of a rules file that is at fault, if one is.
	Line int `json:"line,omitempty"`
}

func (p *Problem) Error() string { return cmp.Or(p.Detail, web.StatusLine(p.Status)) }

// ReplyError is any error reply, from the function or from a proxy in front of it. It wraps the Problem, if there is one.
type ReplyError struct {
	Status     int
	RetryAfter time.Duration
	Err        error
}

func (e *ReplyError) Error() string { return e.Err.Error() }
func (e *ReplyError) Unwrap() error { return e.Err }

// StatusOf returns the HTTP status with which the function refused, or 0 if err is no refusal of its.
func StatusOf(err error) int {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status
	}
	return 0
}
