package host

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// shutdownGrace is how long requests under way get at shutdown. Docker kills after 10 seconds.
	shutdownGrace = 5 * time.Second

	// Headers are read before any token is checked, so these two bound the memory that strangers can take.
	// net/http allows 4 KB more than it is told to, which makes the limit on headers 16 KB.
	maxHeaderBytes = 12 << 10
	maxConnections = 512
	// evictAfter is longer than a trigger takes to be answered.
	evictAfter = 3 * time.Second
)

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	open := connections{changed: map[net.Conn]time.Time{}, freed: make(chan struct{}, 1)}
	server := &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnState:         open.track,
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		log.Warn("closing the connections that are still busy; nothing on them was accepted")
		return server.Close()
	}
	return nil
}

// connections keeps the open connections to maxConnections. A plain limit would let idle or stalled
// callers shut everyone else out, so a newcomer takes the place of the one that has stood still the longest.
type connections struct {
	mu sync.Mutex
	// changed is when each connection was accepted, or last began or ended a request.
	changed map[net.Conn]time.Time
	freed   chan struct{}
}

// track is the server's ConnState hook. The server accepts nothing while it waits for room.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		for wait := c.makeRoom(); wait > 0; wait = c.makeRoom() {
			select {
			case <-c.freed:
			case <-time.After(wait):
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch _, tracked := c.changed[conn]; {
	case state == http.StateClosed, state == http.StateHijacked:
		delete(c.changed, conn)
		select {
		case c.freed <- struct{}{}:
		default:
		}
	case tracked, state == http.StateNew:
		c.changed[conn] = time.Now()
	}
}

// makeRoom returns zero once there is room for one more connection, or else how long to wait.
func (c *connections) makeRoom() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.changed) < maxConnections {
		return 0
	}
	var stalest net.Conn
	for conn, at := range c.changed {
		if stalest == nil || at.Before(c.changed[stalest]) {
			stalest = conn
		}
	}
	if wait := evictAfter - time.Since(c.changed[stalest]); wait > 0 {
		return wait
	}
	delete(c.changed, stalest)
	_ = stalest.Close() // Its caller may have closed it already.
	return 0
}
