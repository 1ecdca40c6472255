package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"indexgate/internal/function"
	"indexgate/internal/store/bolt"
)

const (
	// grace is how long requests under way get at shutdown. Docker kills after 10 seconds.
	grace = 5 * time.Second
	// tickLimit keeps a service that hangs from stopping the ticks.
	tickLimit = 50 * time.Second
)

// serve runs the function until ctx ends.
func serve(ctx context.Context, getenv func(string) string, log *slog.Logger) (err error) {
	s, err := readSettings(getenv)
	if err != nil {
		return fmt.Errorf("%w: %w", errSettings, err)
	}
	store, err := bolt.Open(s.data)
	if err != nil {
		return fmt.Errorf("INDEXGATE_DATA: %w", err)
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	f, err := function.New(s.function, function.Options{Store: store, Log: log, TickEvery: s.tick})
	if err != nil {
		return fmt.Errorf("%w: %w", errSettings, err)
	}
	if err := f.TakeLease(ctx); err != nil {
		return fmt.Errorf("take the lease: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return fmt.Errorf("INDEXGATE_LISTEN: %w", err)
	}
	log.Info("listening", "address", listener.Addr().String(), "version", release(),
		"data", s.data, "tick", s.tick.String(), "settings", s.function)
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		log.Warn("this is plain http beyond loopback: put it behind a proxy that speaks https, or tokens travel in the clear")
	}

	ctx, stop := context.WithCancel(ctx)
	var ticks sync.WaitGroup
	ticks.Go(func() { keepTicking(ctx, f, s.tick, log) })
	defer ticks.Wait()
	defer stop()
	return serveHTTP(ctx, listener, f.Handler(), log)
}

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}

	log.Info("stopping")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		log.Warn("closing the connections that are still busy; nothing on them was accepted")
		return server.Close()
	}
	return nil
}

// keepTicking ticks at once, and then at every interval. A tick that is cut short loses nothing: the
// next one finds out from the service what happened.
func keepTicking(ctx context.Context, f *function.Function, interval time.Duration, log *slog.Logger) {
	var notifications sync.WaitGroup
	defer notifications.Wait()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		tickCtx, cancel := context.WithTimeout(ctx, tickLimit)
		report, err := f.Dispatch(tickCtx)
		cancel()
		if err != nil && ctx.Err() == nil {
			log.Error("the tick failed", "error", err)
		}
		notifications.Go(func() { f.Notify(context.WithoutCancel(ctx), report) })

		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
