// Command demo shows the Action and the function at work. Both are the shipped code; the search
// service is simulated and the clock is virtual, so some days pass in a moment and no account is needed.
// It fails if an act does not go as told.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"indexgate/internal/testkit/searchsim"
)

func main() {
	if err := play(context.Background(), os.Stdout, searchsim.Config{}); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

var acts = []struct {
	title string
	play  func(*stage, context.Context) error
}{
	{"The budget has room, so the Action runs the indexer", (*stage).runAllowed},
	{"The budget is low, so the Action blocks the pipeline", (*stage).runBlocked},
	{"The quota stops a run, so the Action runs it again after the refill", (*stage).retryAfterRefill},
	{"A webhook arrives while the quota is spent, so the function keeps it for the refill", (*stage).webhookWaits},
	{"Ten uploads arrive in a burst, so the function waits for a quiet moment and runs once", (*stage).burstBecomesOneRun},
	{"A SQL source sends no events, so a timer keeps it fresh", (*stage).timerFires},
	{"One tenant reaches its daily cap, so its next run waits for the new day", (*stage).tenantIsCapped},
}

func play(ctx context.Context, out io.Writer, service searchsim.Config) error {
	s := newStage(out, service)
	fmt.Fprintln(out, "indexgate on a simulated Azure AI Search service with a quota of 24 hours a day.\nTimes are UTC, on a virtual clock, and lines of progress are left out.")
	for i, act := range acts {
		fmt.Fprintf(out, "\n%d. %s\n\n", i+1, act.title)
		if err := act.play(s, ctx); err != nil {
			return fmt.Errorf("act %d: %w", i+1, err)
		}
	}
	fmt.Fprintf(out, "\nEvery change is searchable, after %d requests to the service.\n", s.sim.Requests().Total())
	return nil
}
