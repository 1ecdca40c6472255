//go:build peers

package main_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"indexgate/internal/testkit/peers"
)

// tunnelTo is a proxy that carries connections to one server alone, and counts them.
func tunnelTo(t *testing.T, server string) (address string, tunnels *atomic.Int64) {
	tunnels = new(atomic.Int64)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || "http://"+r.Host != server {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", r.Host)
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer near.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(proxy.Close)
	return strings.TrimPrefix(proxy.URL, "http://"), tunnels
}

func TestLauncherUsesTheRunnersProxy(t *testing.T) {
	c := newCheckout(t)
	c.node = peers.Tool(t, "node24")
	c.release(nil)
	proxy, tunnels := tunnelTo(t, c.server)
	for _, setting := range []struct {
		proxy, bypass string
		used          bool
	}{
		{"http://" + proxy, "", true},
		{proxy, "other.example", true},
		{"http://" + proxy, "127.0.0.1", false},
	} {
		c.cache = t.TempDir()
		c.step(noGo, "http_proxy="+setting.proxy, "no_proxy="+setting.bypass, "NO_PROXY=").ends(0, "ran the release")
		if used := tunnels.Swap(0) > 0; used != setting.used {
			t.Errorf("with %+v, the proxy was used: %t", setting, used)
		}
	}
}
