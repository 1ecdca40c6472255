package web_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"indexgate/internal/testkit/memnet"
	"indexgate/internal/web"
)

// silentConn drops what is written once it is dead, as a connection that the far end has forgotten does.
type silentConn struct {
	net.Conn
	dead atomic.Bool
}

func (c *silentConn) Write(p []byte) (int, error) {
	if c.dead.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestARetryLeavesADeadHTTP2Connection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		protocols, listener := new(http.Protocols), memnet.Listen()
		protocols.SetUnencryptedHTTP2(true)
		server := &http.Server{Protocols: protocols, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.Proto)
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()

		var latest atomic.Pointer[silentConn]
		transport := web.NewTransport()
		defer transport.CloseIdleConnections()
		transport.Protocols = protocols
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := listener.Dial(ctx, network, address)
			latest.Store(&silentConn{Conn: conn})
			return latest.Load(), err
		}
		client := web.New(web.Config{Transport: transport, Tries: 2})
		for _, when := range []string{"at first", "after the connection died"} {
			reply, err := client.Do(t.Context(), web.Request{Method: http.MethodGet, URL: "http://127.0.0.1/", Repeatable: true})
			if err != nil || string(reply.Body) != "HTTP/2.0" {
				t.Fatalf("%s: got %v and error %v", when, reply, err)
			}
			latest.Load().dead.Store(true)
		}
	})
}
