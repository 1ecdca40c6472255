package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"indexgate/internal/dispatch"
	"indexgate/internal/entra"
	"indexgate/internal/function"
	"indexgate/internal/store"
)

const (
	// refreshEvery is how long a rotated secret may take to reach an instance.
	refreshEvery = 5 * time.Minute
	// The pauses keep an outage of Secrets Manager from slowing every invocation.
	pauseAfterFailedRefresh = 30 * time.Second
	pauseAfterFailedLoad    = time.Second

	loadLimit = 4 * time.Second
	// refreshLimit fits beside the short path in the 3 seconds within which a trigger is answered.
	refreshLimit = 800 * time.Millisecond
)

// errNoSecrets stands for a failure of Secrets Manager, which may pass.
var errNoSecrets = errors.New("the function cannot read its secrets; its log says why")

// loader keeps the function built from the current secrets. Lambda freezes an instance between
// invocations, so it refreshes them during one and not in the background.
type loader struct {
	platform
	store store.Store
	vault vault
	alarm dispatch.Alarm

	mu        sync.Mutex
	function  *function.Function
	failure   error // why there is no function yet
	secrets   secrets
	refreshAt time.Time
}

// current returns the function. Once there is one, it serves on through any failure to refresh it.
func (l *loader) current(ctx context.Context) (*function.Function, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Without its monotonic reading, which may stand still while the instance is frozen.
	if now := l.clock.Now().Round(0); !now.Before(l.refreshAt) {
		limit, pause := refreshLimit, pauseAfterFailedRefresh
		if l.function == nil {
			limit, pause = loadLimit, pauseAfterFailedLoad
		}
		if l.failure = l.refresh(ctx, limit); l.failure == nil {
			pause = refreshEvery
		}
		l.refreshAt = now.Add(pause)
	}
	if l.function == nil {
		return nil, l.failure
	}
	return l.function, nil
}

func (l *loader) refresh(ctx context.Context, limit time.Duration) (failure error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	fresh, err := l.vault.read(ctx, l.secrets)
	if err != nil {
		l.log.Error("cannot read a secret", "error", err)
		failure = errNoSecrets
	}
	if l.function == nil && failure != nil || l.function != nil && fresh == l.secrets {
		return failure
	}
	built, err := l.build(fresh)
	if err != nil {
		if l.function != nil {
			l.log.Error("a changed secret is refused, so the old ones stay in use", "error", err)
		}
		return err
	}
	l.function, l.secrets = built, fresh
	return failure
}

func (l *loader) build(s secrets) (*function.Function, error) {
	settings, err := function.ReadSettings(s.over(l.getenv))
	if err != nil {
		return nil, err
	}
	return function.New(settings, function.Options{
		Store: l.store, Clock: l.clock, Log: l.log, Transport: l.transport, Alarm: l.alarm,
		Assertion: func(ctx context.Context) (string, error) { return l.assertion(ctx, entra.Audience(settings.Endpoint)) },
	})
}
