// Package host runs the function as a long-lived process: it serves HTTP, ticks, and keeps the timers
// that wake held runs. The local function and the one for Azure add only their store and their settings.
package host

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"indexgate/internal/function"
)

// The exit codes, as the Action has them.
const (
	ExitFailure  = 1
	ExitBadInput = 2
)

// ErrSettings marks an error that only a change of settings can fix.
var ErrSettings = errors.New("bad settings")

// Usage describes the settings that every host reads, for the end of a program's own usage text.
const Usage = `  AZURE_SEARCH_ENDPOINT    the search service's URL or name (required)
  AZURE_SEARCH_API_KEY     an admin key; leave it unset to sign in with Microsoft Entra
  INDEXGATE_TOKEN          opens everything; several, separated by commas, allow rotation (required)
  INDEXGATE_READ_TOKEN     opens only the GET routes, and a dashboard without controls
  INDEXGATE_WEBHOOK_TOKEN  opens only the webhook routes
  INDEXGATE_SETTLE         the quiet time between an indexer's last trigger and its run (default 30s)
  INDEXGATE_DAILY_CAP      start nothing past this much runtime in a day, such as 2h
  INDEXGATE_NOTIFY_URL     where to send notifications, such as a Slack webhook
  INDEXGATE_NOTIFY_FORMAT  slack or teams (default slack)
  INDEXGATE_API_VERSION    the version of Azure's REST API (default: one that reports the budget)
  INDEXGATE_MOVE_FROM      the old endpoint, to move a stored queue to another search service
  INDEXGATE_LISTEN         the address (default ` + defaultListen + `)
  INDEXGATE_TICK           the time between ticks (default 1m)
`

// Program is one host's binary.
type Program struct {
	Usage string
	// Version is set by a release build. Default: what Go recorded.
	Version string
	// Run reads the settings, opens the store and calls Serve. It returns when ctx ends.
	Run func(ctx context.Context, getenv func(string) string, log *slog.Logger) error
}

// Main handles the arguments and the signals, runs the program, and returns its exit code.
func (p Program) Main() int {
	flag.Usage = func() { fmt.Fprint(os.Stderr, p.Usage) }
	showVersion := flag.Bool("version", false, "")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		flag.Usage()
		return ExitBadInput
	case *showVersion:
		fmt.Println("indexgate", p.release())
		return 0
	}

	// After the first signal a second one ends the process at once, which is safe at any moment.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	log.Info("starting", "version", p.release())
	err := p.run(ctx, log)
	if err == nil {
		log.Info("stopped")
		return 0
	}
	log.Error("cannot run", "error", err)
	if errors.Is(err, ErrSettings) {
		return ExitBadInput
	}
	return ExitFailure
}

func (p Program) run(ctx context.Context, log *slog.Logger) error {
	if err := function.CheckEnvironment(os.Environ()); err != nil {
		return fmt.Errorf("%w: %w", ErrSettings, err)
	}
	return p.Run(ctx, os.Getenv, log)
}

func (p Program) release() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(p.Version, info.Main.Version)
	}
	return p.Version
}
