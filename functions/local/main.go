// Command local is the function as one process, with its state in one file and no cloud account.
// Its settings come from the environment.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"indexgate/internal/function/host"
	"indexgate/internal/store/bolt"
)

// version is set by the release build.
var version string

const defaultData = "indexgate.db"

const usage = `Runs the indexgate function as one process. It takes no arguments but --version.

` + host.Usage + `  INDEXGATE_DATA           the data file (default ` + defaultData + `)
`

func main() { os.Exit(host.Program{Usage: usage, Version: version, Run: run}.Main()) }

func run(ctx context.Context, getenv func(string) string, log *slog.Logger) (err error) {
	settings, err := host.ReadSettings(getenv)
	if err != nil {
		return fmt.Errorf("%w: %w", host.ErrSettings, err)
	}
	path := cmp.Or(strings.TrimSpace(getenv("INDEXGATE_DATA")), defaultData)
	store, err := bolt.Open(path)
	if err != nil {
		return fmt.Errorf("INDEXGATE_DATA: %w", err)
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	log.Info("opened the data file", "data", path)
	return host.Serve(ctx, host.Options{Settings: settings, Store: store, Exclusive: true, Log: log})
}
