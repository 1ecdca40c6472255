package cli

import (
	"context"
	"fmt"

	"indexgate/internal/api"
	"indexgate/internal/cli/input"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/remote"
	"indexgate/internal/cli/view"
	"indexgate/internal/text"
)

// queueMode is the command for the person on call.
func queueMode(ctx context.Context, s *invocation) (err error) {
	var message string
	switch s.in.Verb {
	case input.VerbPause:
		_, err = s.ask(ctx, func(ctx context.Context) (api.Pause, error) { return api.Pause{Paused: true}, s.function.Pause(ctx) })
		message = "Paused: the function accepts triggers and starts no runs until indexgate queue resume. Runs in flight go on."
	case input.VerbResume:
		_, err = s.ask(ctx, func(ctx context.Context) (api.Pause, error) { return api.Pause{}, s.function.Resume(ctx) })
		message = "Resumed: waiting triggers start as the budget allows."
	case input.VerbRetry:
		message, err = retryFailed(ctx, s)
	case input.VerbCancel:
		message, err = cancelTriggers(ctx, s)
	default:
		return showQueue(ctx, s)
	}
	if err == nil {
		s.Pass(message)
	}
	return err
}

func showQueue(ctx context.Context, s *invocation) error {
	queue, err := s.ask(ctx, s.function.Queue)
	if err != nil {
		return err
	}
	s.show(view.Queue(queue))
	if queue.Health != nil && !queue.Health.CanWork {
		return fmt.Errorf("the function cannot do its work: %s", queue.Health.Headline)
	}
	return nil
}

func retryFailed(ctx context.Context, s *invocation) (string, error) {
	reply, err := s.ask(ctx, func(ctx context.Context) (api.Triggers, error) {
		triggers, err := s.function.Retry(ctx, s.Request.Patterns)
		return api.Triggers{Triggers: triggers}, err
	})
	if len(reply.Triggers) == 0 {
		return "No failed triggers to retry.", err
	}
	var indexers []string
	for _, t := range reply.Triggers {
		indexers = append(indexers, t.Indexer)
	}
	return "Triggered again: " + text.Some(indexers) + ".", err
}

func cancelTriggers(ctx context.Context, s *invocation) (string, error) {
	done, err := s.ask(ctx, func(ctx context.Context) (api.Cancellation, error) { return s.function.Cancel(ctx, s.Request.Patterns) })
	if len(done.Indexers) == 0 {
		return "No triggers to cancel.", err
	}
	message := fmt.Sprintf("Cancelled %s of %s. Runs in flight cannot be stopped.", text.Count(done.Cancelled, "trigger"), text.Some(done.Indexers))
	if len(done.Cleared) > 0 {
		message += " Removed the damaged records of " + text.Some(done.Cleared) + "; trigger them again if they had work waiting."
	}
	return message, err
}

// statusMode says whether an indexer's data is searchable. It passes whatever the answer is.
func statusMode(ctx context.Context, s *invocation) error {
	indexer, err := s.ask(ctx, func(ctx context.Context) (api.Indexer, error) { return s.function.Indexer(ctx, s.Request.Patterns[0]) })
	if err == nil {
		s.show(view.Status(indexer))
	}
	return err
}

// ask makes a command's one request of the function. Its reply becomes what --json prints.
func (s *invocation) ask[Reply any](ctx context.Context, request func(context.Context) (Reply, error)) (reply Reply, err error) {
	err = s.Retry(ctx, progress.Throttled, func() error {
		reply, err = request(ctx)
		return err
	})
	if err == nil {
		s.reply = reply
	}
	return reply, remote.MarkBadInput(err)
}
