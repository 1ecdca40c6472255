package host

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/testkit/memnet"
)

// serving runs test against a server in memory, whose handler reads the body and then takes two seconds.
func serving(t *testing.T, test func(t *testing.T, send func(request string) net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		listener := memnet.Listen()
		var group sync.WaitGroup
		defer group.Wait()
		defer time.Sleep(time.Minute) // The handlers end.
		defer stop()
		group.Go(func() {
			_ = serveHTTP(ctx, listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				time.Sleep(2 * time.Second)
			}), slog.New(slog.DiscardHandler))
		})
		test(t, func(request string) net.Conn {
			conn, err := listener.Dial(ctx, "", "")
			if err != nil {
				t.Fatal(err)
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			group.Go(func() { _, _ = io.WriteString(conn, request) })
			return conn
		})
	})
}

// statusOf returns 0 if the connection is closed with no reply.
func statusOf(conn net.Conn) int {
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	return reply.StatusCode
}

func requestWithCookie(bytes int) string {
	return "GET / HTTP/1.1\r\nHost: function\r\nConnection: close\r\nCookie: " + strings.Repeat("x", bytes) + "\r\n\r\n"
}

func TestLargeHeadersAreRefused(t *testing.T) {
	serving(t, func(t *testing.T, send func(string) net.Conn) {
		for bytes, want := range map[int]int{15 << 10: http.StatusOK, 17 << 10: http.StatusRequestHeaderFieldsTooLarge} {
			if got := statusOf(send(requestWithCookie(bytes))); got != want {
				t.Errorf("%d bytes of headers got %d, want %d", bytes, got, want)
			}
		}
	})
}

func TestStalledCallersMakeWayForOthers(t *testing.T) {
	serving(t, func(t *testing.T, send func(string) net.Conn) {
		const beyondLimit = 40
		var closed atomic.Int64
		for range maxConnections + beyondLimit - 1 {
			conn := send("POST / HTTP/1.1\r\nHost: function\r\nContent-Length: 100\r\n\r\nthe rest never comes")
			go func() { _ = statusOf(conn); closed.Add(1) }()
		}
		began := time.Now()
		if got := statusOf(send(requestWithCookie(1))); got != http.StatusOK || time.Since(began) > 2*evictAfter {
			t.Errorf("a caller got %d after %s", got, time.Since(began))
		}
		if synctest.Wait(); closed.Load() != beyondLimit {
			t.Errorf("%d stalled connections were closed, want %d", closed.Load(), beyondLimit)
		}
	})
}

func TestABurstBeyondTheLimitWaitsItsTurn(t *testing.T) {
	serving(t, func(t *testing.T, send func(string) net.Conn) {
		var callers sync.WaitGroup
		for range 2 * maxConnections {
			conn := send(requestWithCookie(1))
			callers.Go(func() {
				if got := statusOf(conn); got != http.StatusOK {
					t.Errorf("a caller got %d", got)
				}
			})
		}
		callers.Wait()
	})
}
