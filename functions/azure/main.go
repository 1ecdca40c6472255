// Command azure is the function for Azure Container Apps. It keeps the queue in Table Storage, and can
// take blob events from a Storage queue. main.bicep deploys it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"indexgate/internal/azstorage"
	"indexgate/internal/entra"
	"indexgate/internal/function"
	"indexgate/internal/function/eventqueue"
	"indexgate/internal/function/host"
	"indexgate/internal/store/table"
)

// version is set by the release build.
var version string

const (
	tableName = "indexgate"
	// openLimit keeps an account that does not answer from leaving the start in silence.
	openLimit = time.Minute
)

const usage = `Runs the indexgate function with its queue in Azure Table Storage. It takes no arguments but --version.

` + host.Usage + `  INDEXGATE_STORAGE        a storage account's name, to sign in by identity, or a connection string (required)
  INDEXGATE_EVENTS_QUEUE   a queue in that account, to which Event Grid delivers blob events
`

func main() { os.Exit(host.Program{Usage: usage, Version: version, Run: run}.Main()) }

// settings adds the storage account to the settings of every host.
type settings struct {
	host.Settings
	account azstorage.Account
	// eventsQueue is empty if blob events come only by webhook.
	eventsQueue string
}

func readSettings(getenv func(string) string) (s settings, err error) {
	s.Settings, err = host.ReadSettings(getenv)
	problems := []error{err}
	if name := strings.TrimSpace(getenv("INDEXGATE_EVENTS_QUEUE")); name != "" {
		if s.eventsQueue, err = eventqueue.ParseName(name); err != nil {
			problems = append(problems, fmt.Errorf("INDEXGATE_EVENTS_QUEUE: %w", err))
		}
	}
	switch storage := strings.TrimSpace(getenv("INDEXGATE_STORAGE")); {
	case storage == "":
		problems = append(problems, errors.New("INDEXGATE_STORAGE is not set: give a storage account's name, or a connection string"))
	case s.Function.Endpoint != nil: // It decides the cloud, and a bad one has been reported.
		if s.account, err = azstorage.Open(storage, entra.Settings{Endpoint: s.Function.Endpoint, Getenv: getenv}); err != nil {
			problems = append(problems, fmt.Errorf("INDEXGATE_STORAGE: %w", err))
		}
	}
	return s, errors.Join(problems...)
}

func run(ctx context.Context, getenv func(string) string, log *slog.Logger) error {
	s, err := readSettings(getenv)
	if err != nil {
		return fmt.Errorf("%w: %w", host.ErrSettings, err)
	}
	opening, cancel := context.WithTimeout(ctx, openLimit)
	defer cancel()
	store, err := table.Open(opening, s.account.Tables, tableName)
	if err != nil {
		return fmt.Errorf("INDEXGATE_STORAGE: %w", err)
	}

	// The store is not exclusive: old and new replicas overlap in every rollout.
	options := host.Options{Settings: s.Settings, Store: store, Log: log}
	if s.eventsQueue != "" {
		options.Alongside = func(ctx context.Context, f *function.Function) {
			eventqueue.Consumer{
				Account: s.account.Queues, Name: s.eventsQueue, Submit: f.SubmitDeliveries,
				Pause: min(eventqueue.PollEvery, s.Tick), Log: log,
			}.Run(ctx)
		}
	}
	return host.Serve(ctx, options)
}
