package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"indexgate/internal/function"
	"indexgate/internal/state"
	"indexgate/internal/store"
)

// TickLimit is the time that a tick gets, on every host. It lets a tick start runs on a service that
// takes 11 seconds over each request, and it ends before the lease is taken over, two minutes later.
const TickLimit = 110 * time.Second

// Options is what a host provides. Only Alongside and Exclusive may be left out.
type Options struct {
	Settings Settings
	Store    store.Store
	// Exclusive says that no other process can have the store open, so that whoever holds the lease
	// is dead and need not be waited for.
	Exclusive bool
	Log       *slog.Logger
	// Alongside runs beside the ticks, and must return when its context ends.
	Alongside func(context.Context, *function.Function)
}

// Serve runs the function until ctx ends, and returns once nothing uses the store any more.
func Serve(ctx context.Context, o Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s, log := o.Settings, o.Log
	alarms := newAlarms(ctx, log)
	f, err := function.New(s.Function, function.Options{Store: o.Store, Log: log, TickEvery: s.Tick, Alarm: alarms.set})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSettings, err)
	}
	alarms.wake = f.Wake
	switch err := f.Open(ctx, o.Exclusive); {
	case errors.Is(err, state.ErrOtherService):
		return fmt.Errorf("%w: %w", ErrSettings, err)
	case err != nil:
		return fmt.Errorf("open the queue: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Listen)
	if err != nil {
		return fmt.Errorf("INDEXGATE_LISTEN: %w", err)
	}
	log.Info("listening", "address", listener.Addr().String(), "tick", s.Tick.String(), "settings", s.Function)
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		log.Warn("this is plain http beyond loopback: put it behind a proxy that speaks https, or tokens travel in the clear")
	}

	var background sync.WaitGroup
	defer alarms.wait()
	defer background.Wait()
	defer stop()
	background.Go(func() { keepTicking(ctx, f, s.Tick, log) })
	if o.Alongside != nil {
		background.Go(func() { o.Alongside(ctx, f) })
	}
	return serveHTTP(ctx, listener, f.Handler(), log)
}

// keepTicking ticks at once, and then at every interval. A tick that is cut short loses nothing: the
// next one finds out from the service what happened.
func keepTicking(ctx context.Context, f *function.Function, interval time.Duration, log *slog.Logger) {
	var notifications sync.WaitGroup
	defer notifications.Wait()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		tickCtx, cancel := context.WithTimeout(ctx, TickLimit)
		report, err := f.Dispatch(tickCtx)
		cancel()
		if err != nil && ctx.Err() != nil { // The process is stopping, and the store is not at fault.
			return
		} else if err != nil {
			log.Error("the tick failed", "error", err)
		}
		notifications.Go(func() { f.Notify(context.WithoutCancel(ctx), report, err) })

		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
