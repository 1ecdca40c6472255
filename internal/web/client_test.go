package web_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/web"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// serve starts a server whose handler learns which request it has, from 1.
func serve(t *testing.T, handle func(n int32, w http.ResponseWriter, r *http.Request)) (string, *atomic.Int32) {
	t.Helper()
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(count.Add(1), w, r) }))
	t.Cleanup(server.Close)
	return server.URL, &count
}

func newClient(config web.Config) *web.Client {
	config.Clock = clocktest.NewVirtual(start)
	return web.New(config)
}

func get(url string) web.Request { return web.Request{Method: http.MethodGet, URL: url} }

func TestAnEmptyPostStatesItsLength(t *testing.T) {
	url, _ := serve(t, func(_ int32, _ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Length") != "0" {
			t.Errorf("sent as %v, with no length", r.TransferEncoding)
		}
	})
	if _, err := newClient(web.Config{}).Do(t.Context(), web.Request{Method: http.MethodPost, URL: url}); err != nil {
		t.Fatal(err)
	}
}

func TestWhatIsRepeated(t *testing.T) {
	for _, tc := range []struct {
		name, method string
		repeatable   bool
		status       int
		want         int32
	}{
		{"a GET that is throttled", "GET", false, 429, 4},
		{"a GET that timed out", "GET", false, 408, 4},
		{"a GET that finds nothing", "GET", false, 404, 1},
		{"a POST that may have worked", "POST", false, 500, 1},
		{"a POST that is throttled", "POST", false, 429, 1},
		{"a POST marked repeatable", "POST", true, 503, 4},
	} {
		t.Run(tc.name, func(t *testing.T) {
			url, count := serve(t, func(_ int32, w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				w.WriteHeader(tc.status)
				_, _ = w.Write(body)
			})
			request := web.Request{Method: tc.method, URL: url, Body: []byte("echo"), Repeatable: tc.repeatable}
			resp, err := newClient(web.Config{}).Do(t.Context(), request)
			if err != nil || resp.Status != tc.status || string(resp.Body) != "echo" || count.Load() != tc.want {
				t.Fatalf("got %+v, %v after %d requests; want the last reply after %d", resp, err, count.Load(), tc.want)
			}
		})
	}
}

func TestRetryAfterIsObeyedAndReported(t *testing.T) {
	serverTime := start.Add(5 * time.Hour)
	for _, value := range []string{"90", serverTime.Add(90 * time.Second).Format(http.TimeFormat)} {
		url, _ := serve(t, func(n int32, w http.ResponseWriter, _ *http.Request) {
			if n == 1 {
				w.Header().Set("Date", serverTime.Format(http.TimeFormat))
				w.Header().Set("Retry-After", value)
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		var heard []string
		now := clocktest.NewVirtual(start)
		client := web.New(web.Config{Clock: now, OnRetry: func(r web.Retry) { heard = append(heard, r.String()) }})
		resp, err := client.Do(t.Context(), get(url))
		if err != nil || !resp.OK() || now.Now().Sub(start) != 90*time.Second {
			t.Fatalf("Retry-After %s: got %+v, %v after %s", value, resp, err, now.Now().Sub(start))
		}
		if len(heard) != 1 || !strings.Contains(heard[0], "HTTP 503") || !strings.Contains(heard[0], "in 1m30s (try 2 of 4)") {
			t.Errorf("reported %q", heard)
		}
	}
}

func TestRetryAfterPastTheDeadlineFailsAtOnce(t *testing.T) {
	withDeadline, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for value, ctx := range map[string]context.Context{"120": withDeadline, "3600": t.Context(), strings.Repeat("9", 30): t.Context()} {
		url, count := serve(t, func(_ int32, w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		resp, err := newClient(web.Config{}).Do(ctx, get(url))
		if !errors.Is(err, web.ErrWaitTooLong) || resp.Status != 429 || resp.RetryAfter < 2*time.Minute || count.Load() != 1 {
			t.Errorf("Retry-After %s: got %+v, %v after %d requests", value, resp, err, count.Load())
		}
	}
}

// silent is a server that never answers.
type silent struct{ tries atomic.Int32 }

func (s *silent) RoundTrip(req *http.Request) (*http.Response, error) {
	s.tries.Add(1)
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func TestEachTryAndTheWholeCallAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &silent{}
		client := web.New(web.Config{Transport: server, Tries: 3})
		_, err := client.Do(t.Context(), get("https://slow.example/hook/SECRET?token=SECRET"))
		if err == nil || err.Error() != "no reply from slow.example within 30s" || server.tries.Load() != 3 {
			t.Errorf("got %v after %d tries", err, server.tries.Load())
		}

		ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
		defer cancel()
		_, err = client.Do(ctx, get("https://slow.example"))
		if !errors.Is(err, context.DeadlineExceeded) || server.tries.Load() != 3+2 {
			t.Errorf("under a deadline: got %v after %d tries", err, server.tries.Load()-3)
		}
	})
}

func TestAReplyThatBreaksOffIsTriedAgainAndTheLastWholeOneKept(t *testing.T) {
	url, count := serve(t, func(n int32, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	})
	resp, err := newClient(web.Config{}).Do(t.Context(), get(url))
	if !errors.Is(err, io.ErrUnexpectedEOF) || resp.Status != http.StatusBadGateway || count.Load() != 4 {
		t.Fatalf("got %+v, %v after %d requests", resp, err, count.Load())
	}
}

func TestBodiesAreBounded(t *testing.T) {
	for _, chunked := range []bool{false, true} {
		for size, want := range map[int]error{10: nil, 11: web.ErrTooLarge} {
			url, count := serve(t, func(_ int32, w http.ResponseWriter, _ *http.Request) {
				if chunked {
					_ = http.NewResponseController(w).Flush()
				}
				_, _ = w.Write(make([]byte, size))
			})
			if _, err := newClient(web.Config{MaxBody: 10}).Do(t.Context(), get(url)); !errors.Is(err, want) || count.Load() != 1 {
				t.Errorf("%d bytes, chunked %t: got %v after %d requests", size, chunked, err, count.Load())
			}
		}
	}
}

func TestRedirects(t *testing.T) {
	elsewhere, leaks := serve(t, func(int32, http.ResponseWriter, *http.Request) {})
	for _, tc := range []struct {
		name, method, to string
		status, want     int
	}{
		{"on the same host", "GET", "/moved", 302, 200},
		{"that keeps a POST a POST", "POST", "/moved", 307, 200},
		{"that would turn a POST into a GET", "POST", "/moved", 302, 302},
		{"to another server", "GET", elsewhere, 307, 307},
		{"in a circle", "GET", "/", 302, 302},
		{"to nonsense", "GET", "http://[?token=SECRET", 302, 302},
	} {
		t.Run(tc.name, func(t *testing.T) {
			url, _ := serve(t, func(_ int32, w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/moved" {
					w.Header().Set("Location", tc.to)
					w.WriteHeader(tc.status)
				}
			})
			resp, err := newClient(web.Config{}).Do(t.Context(), web.Request{Method: tc.method, URL: url})
			if err != nil || resp.Status != tc.want || leaks.Load() != 0 {
				t.Fatalf("got %+v, %v, and %d requests elsewhere", resp, err, leaks.Load())
			}
		})
	}
}

// refusing is a network on which nothing answers.
type refusing struct{ tries int }

func (r *refusing) RoundTrip(*http.Request) (*http.Response, error) {
	r.tries++
	return nil, errors.New("connection refused")
}

func TestErrorsKeepTheURLToThemselves(t *testing.T) {
	for url, wantTries := range map[string]int{
		"https://user:SECRET@down.example/SECRET?token=SECRET": 4,
		"http://user:SECRET@plain.example/?token=SECRET":       0,
		"https://user:SECRET@bad host/?token=SECRET":           0,
	} {
		network := &refusing{}
		_, err := newClient(web.Config{Transport: network}).Do(t.Context(), get(url))
		if err == nil || strings.Contains(err.Error(), "SECRET") || network.tries != wantTries {
			t.Errorf("%s: got %v after %d tries", url, err, network.tries)
		}
	}
}

func TestAnUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	client := newClient(web.Config{OnRetry: func(r web.Retry) { t.Errorf("retried: %s", r) }})
	if _, err := client.Do(t.Context(), get(server.URL)); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Fatalf("got %v", err)
	}
}

func TestAScanKeepsItsConnectionsThroughFailures(t *testing.T) {
	const width, rounds = 32, 5
	var opened atomic.Int32
	arrived, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived <- struct{}{}
		<-release
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := newClient(web.Config{})
	for range rounds {
		var scan sync.WaitGroup
		for range width {
			scan.Go(func() { _, _ = client.Do(t.Context(), get(server.URL)) })
			<-arrived
		}
		for range width {
			release <- struct{}{}
		}
		scan.Wait()
	}
	if opened.Load() >= 2*width {
		t.Errorf("opened %d connections for %d requests at a time", opened.Load(), width)
	}
}
