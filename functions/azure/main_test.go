package main

import (
	"errors"
	"log/slog"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"indexgate/internal/function/host"
	"indexgate/internal/testkit/peers"
)

const (
	apiKey = "the-admin-key-of-the-service"
	token  = "the-token-that-opens-everything"
)

func TestBadSettingsNameThemselves(t *testing.T) {
	for want, change := range map[string]map[string]string{
		"INDEXGATE_STORAGE is not set":           {"INDEXGATE_STORAGE": " "},
		"INDEXGATE_STORAGE: it is neither":       {"INDEXGATE_STORAGE": "AccountKey=secret"},
		"INDEXGATE_EVENTS_QUEUE: it must be":     {"INDEXGATE_EVENTS_QUEUE": "https://mystorage.queue.core.windows.net/events?sig=secret"},
		"INDEXGATE_EVENTS_QUEUE: it must be a q": {"INDEXGATE_EVENTS_QUEUE": strings.Repeat("q", 57)},
		"AZURE_SEARCH_ENDPOINT is not set":       {"AZURE_SEARCH_ENDPOINT": ""},
	} {
		env := map[string]string{
			"AZURE_SEARCH_ENDPOINT": "http://127.0.0.1:1", "INDEXGATE_TOKEN": token,
			"INDEXGATE_STORAGE": "AccountName=a;AccountKey=a2V5;TableEndpoint=http://127.0.0.1:1/a;QueueEndpoint=http://127.0.0.1:1/a",
		}
		maps.Copy(env, change)
		err := run(t.Context(), func(name string) string { return env[name] }, slog.New(slog.DiscardHandler))
		if !errors.Is(err, host.ErrSettings) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("with %v: got %v, want %q", change, err, want)
		}
	}
}

func TestEachProgramLinksOnlyItsOwnLibraries(t *testing.T) {
	libraries := map[string]string{
		"/aztables": "./functions/azure", "/azqueue": "./functions/azure",
		"github.com/aws/": "./functions/lambda", "/bbolt": "./functions/local", "indexgate/internal/testkit": "none",
		"/x509roots/fallback": "./action", // The functions' images have CA certificates, and a job's container may not.
	}
	for _, program := range []string{"./action", "./functions/local", "./functions/lambda", "./functions/azure"} {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", program)
		list.Dir = peers.Root()
		linked, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		for library, user := range libraries {
			if got := strings.Contains(string(linked), library); got != (program == user) {
				t.Errorf("%s links %s: %t", program, library, got)
			}
		}
	}
}
