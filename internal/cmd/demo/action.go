package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"indexgate/internal/cli"
	"indexgate/internal/cli/result"
	"indexgate/internal/testkit/searchsim"
)

func (s *stage) runAllowed(ctx context.Context) error {
	began := s.clock.Now()
	change := s.sim.AddChange("docs", 3*time.Minute, 120)
	s.say("", "120 documents have changed.")
	return errors.Join(s.action(ctx, result.ExitPass, "run --indexers docs"), s.indexedAfter(change, began))
}

func (s *stage) runBlocked(ctx context.Context) error {
	s.skipTo(16 * time.Hour)
	s.leave(2 * time.Hour)
	s.say("", "Other indexers have used all but 2 hours of the quota.")
	if err := s.action(ctx, result.ExitBlocked, "run --indexers catalog"); err != nil {
		return err
	}
	if s.sim.Busy("catalog") || len(s.sim.RunsOf("catalog")) > 0 {
		return errors.New("the blocked step started a run")
	}
	return nil
}

func (s *stage) retryAfterRefill(ctx context.Context) error {
	s.skipTo(23 * time.Hour)
	refill := s.nextRefill()
	s.leave(25 * time.Minute)
	change := s.sim.AddChange("catalog", 40*time.Minute, 2400)
	s.say("", "25 minutes are left. An urgent run is expected to take 20, but has 40 minutes of work.")
	if err := s.action(ctx, result.ExitPass, "run --indexers catalog --priority urgent --on-low wait"); err != nil {
		return err
	}
	if s.sim.CutRuns() != 1 {
		return errors.New("the quota should have stopped one run")
	}
	return s.indexedAfter(change, refill)
}

// action runs the command line, and checks its exit code.
func (s *stage) action(ctx context.Context, want int, arguments string) error {
	s.say("$", "indexgate %s", arguments)
	code := cli.Main(ctx, cli.System{
		Args: strings.Fields(arguments), Getenv: getenv, Stdout: s, Stderr: s, Clock: s.clock, Transport: s.sim,
	})
	s.say("", "Exit code %d.", code)
	if code != want {
		return fmt.Errorf("the exit code should have been %d", want)
	}
	return nil
}

// getenv is the environment of both the Action and the function.
func getenv(name string) string {
	return map[string]string{
		"AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": adminKey, "INDEXGATE_TOKEN": token,
	}[name]
}
