package searchsim_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestFaultsMatchAndCount(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.Inject(
		searchsim.Fault{Indexer: "other", Status: 500, Times: searchsim.Forever},
		searchsim.Fault{Method: "PUT", Status: 500},
		searchsim.Fault{Kind: searchsim.KindStats, Skip: 1, Times: 2, Status: 503, RetryAfter: "7"},
	)
	var got []string
	for range 4 {
		r.status()
		resp := r.send("GET", "/servicestats", "")
		got = append(got, fmt.Sprintf("%d %s %t", resp.code, resp.header.Get("Retry-After"), resp.body == ""))
		equal(t, "lasting", r.send("GET", "/indexers/other", "").code, 500)
	}
	equal(t, "replies", got, []string{"200  false", "503 7 true", "503 7 true", "200  false"})
	r.ClearFaults()
	equal(t, "cleared", r.send("GET", "/indexers/other", "").code, 404)
	equal(t, "requests", r.Requests().Total(), 13)
}

func TestFaultStrikesBeforeOrAfterTheEffect(t *testing.T) {
	for _, after := range []bool{false, true} {
		r := newRig(t, searchsim.Config{})
		r.Inject(searchsim.Fault{Status: 500, Body: searchsim.ErrorBody("oops"), After: after}, searchsim.Fault{Drop: true, After: after})
		contains(t, r.post().body, `"message":"oops"`)
		equal(t, "started", r.Busy("docs"), after)
		_, err := r.try("POST", docs+"/search.reset", "")
		equal(t, "dropped", errors.Is(err, searchsim.ErrDropped), true)
		equal(t, "reset", len(r.Resets("docs")) == 1, after)
	}
}

func TestHookMayActOnTheService(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.Intercept(func(req searchsim.Request) *searchsim.Fault {
		if req.Kind == searchsim.KindRun {
			r.StartRun(req.Name)
			return nil
		}
		return &searchsim.Fault{Status: 429}
	})
	equal(t, "lost the race", r.post().code, 409)
	equal(t, "faulted", r.send("GET", docs, "").code, 429)
}

func call(ctx context.Context, client *http.Client, method, base, path string) (int, error) {
	req, err := http.NewRequestWithContext(ctx, method, base+path+"?"+version, nil)
	if err != nil {
		return 0, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

func TestLatencyAndHangOnVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := searchsim.New(searchsim.Config{Latency: time.Second})
		sim.AddIndexer(searchsim.Indexer{Name: "docs"})
		sim.Inject(searchsim.Fault{Hang: true, After: true})
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := call(ctx, sim.Client(), "POST", searchsim.Endpoint, docs+"/search.run")
		equal(t, "timed out", errors.Is(err, context.DeadlineExceeded), true)
		last, _ := sim.LastRun("docs")
		equal(t, "began", last.Began.Sub(start), 5*time.Second)
	})
}

func TestOverASocketOneOfManyPostsWins(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	server := httptest.NewServer(r)
	defer server.Close()
	r.Inject(searchsim.Fault{Drop: true})
	if _, err := call(t.Context(), server.Client(), "POST", server.URL, docs+"/search.run"); err == nil {
		t.Error("a dropped connection gave a reply")
	}

	codes := make(chan int, 16)
	var callers sync.WaitGroup
	for range cap(codes) {
		callers.Go(func() {
			code, _ := call(t.Context(), server.Client(), "POST", server.URL, docs+"/search.run")
			codes <- code
		})
	}
	callers.Wait()
	close(codes)
	tally := map[int]int{}
	for code := range codes {
		tally[code]++
	}
	equal(t, "replies", tally, map[int]int{202: 1, 409: 15})
}
