package host

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/function"
)

const (
	defaultListen = "127.0.0.1:8080"
	defaultTick   = time.Minute
	shortestTick  = time.Millisecond
)

// Settings adds those of a long-lived process to the function's own.
type Settings struct {
	Function function.Settings
	Listen   string
	Tick     time.Duration
}

// ReadSettings checks every setting, and names each bad one in its error. It does no I/O.
func ReadSettings(getenv func(string) string) (Settings, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	shared, sharedErr := function.ReadSettings(getenv)
	listen, listenErr := parseListen(cmp.Or(get("INDEXGATE_LISTEN"), defaultListen))
	tick, tickErr := parseTick(cmp.Or(get("INDEXGATE_TICK"), defaultTick.String()))
	return Settings{shared, listen, tick}, errors.Join(sharedErr, listenErr, tickErr)
}

// parseListen also takes a URL, and a bare port, which stays on loopback.
func parseListen(text string) (string, error) {
	address := strings.TrimRight(strings.TrimPrefix(strings.ToLower(text), "http://"), "/")
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf("INDEXGATE_LISTEN: %.60q is not an address such as %s", text, defaultListen)
	}
	return address, nil
}

// parseTick takes Go's durations, for their milliseconds, beside those of every other setting.
func parseTick(text string) (time.Duration, error) {
	tick, err := time.ParseDuration(strings.ToLower(text))
	if err != nil {
		tick, err = budget.ParseDuration(text)
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("INDEXGATE_TICK: %w", err)
	case tick < shortestTick:
		return 0, fmt.Errorf("INDEXGATE_TICK: it must be at least %s", shortestTick)
	}
	return tick, nil
}
