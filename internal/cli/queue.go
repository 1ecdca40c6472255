package cli

import (
	"context"
	"fmt"

	"indexgate/internal/api"
	"indexgate/internal/cli/remote"
	"indexgate/internal/cli/view"
	"indexgate/internal/text"
)

// verb is what to do to the function's queue. With none, it is shown.
type verb string

const (
	verbPause  verb = "pause"
	verbResume verb = "resume"
	verbRetry  verb = "retry"
	verbCancel verb = "cancel"
)

// queueMode is the command for the person on call. With --json it prints the function's reply.
func queueMode(ctx context.Context, s *invocation) error {
	patterns := s.Request.Patterns
	switch s.in.verb {
	case verbPause:
		return answer(s, api.Pause{Paused: true}, s.function.Pause(ctx),
			"Paused: the function accepts triggers and starts no runs until indexgate queue resume. Runs in flight go on.")
	case verbResume:
		return answer(s, api.Pause{}, s.function.Resume(ctx), "Resumed: waiting triggers start as the budget allows.")
	case verbRetry:
		triggers, err := s.function.Retry(ctx, patterns)
		names := make([]string, len(triggers))
		for i, t := range triggers {
			names[i] = t.Indexer
		}
		message := "No failed triggers to retry."
		if len(names) > 0 {
			message = "Triggered again: " + text.Some(names) + "."
		}
		return answer(s, api.Triggers{Triggers: triggers}, err, text.Line(message))
	case verbCancel:
		done, err := s.function.Cancel(ctx, patterns)
		message := "No triggers to cancel."
		if done.Cancelled > 0 {
			message = fmt.Sprintf("Cancelled %s of %s. Runs in flight cannot be stopped.", text.Count(done.Cancelled, "trigger"), text.Some(done.Indexers))
		}
		return answer(s, done, err, text.Line(message))
	}
	queue, err := s.function.Queue(ctx)
	return answer(s, queue, err, view.Queue(queue).Terminal())
}

// answer gives a reply of the function in both forms, unless the request failed.
func answer(s *invocation, reply any, err error, lines string) error {
	if err == nil {
		s.reply = reply
		s.Log.Print(lines)
	}
	return remote.MarkBadInput(err)
}
