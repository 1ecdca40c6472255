//go:build peers

package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/web"
)

// stack is the real binary, with a table on dynalite and a simulated service.
type stack struct {
	service
	binary string
	env    []string
}

func newStack(t testing.TB, binary string, dynamo *peers.Dynamo, s service) *stack {
	return &stack{s, binary, append(dynamo.Env(dynamo.NewTable(t)), "AZURE_SEARCH_ENDPOINT="+s.url, "INDEXGATE_SETTLE=0")}
}

var plainSecrets = []string{"INDEXGATE_TOKEN=" + token, "AZURE_SEARCH_API_KEY=" + adminKey}

// instance starts one more instance of the function, with further settings.
func (s *stack) instance(t testing.TB, env ...string) (*peers.Lambda, *api.Client) {
	t.Helper()
	function := peers.StartLambda(t, slices.Concat(s.env, env), s.binary)
	client, err := api.NewClient(peers.FunctionURL, token, web.Config{Transport: function, Tries: 1})
	if err != nil {
		t.Fatal(err)
	}
	return function, client
}

func (s *stack) minutes(t testing.TB, function *peers.Lambda, n int) {
	t.Helper()
	for range n {
		s.clock.Advance(time.Minute)
		function.Tick(t)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// call sends a request through the Function URL, and returns the body of its reply.
func call(t testing.TB, function *peers.Lambda, method, path, body string, want int, header ...string) string {
	t.Helper()
	reply := must(web.New(web.Config{Transport: function, Tries: 1}).Do(t.Context(), web.Request{
		Method: method, URL: peers.FunctionURL + path, Body: []byte(body), Header: headerOf(header),
	}))(t)
	if reply.Status != want {
		t.Fatalf("%s %s: got %d %s, want %d", method, path, reply.Status, reply.Body, want)
	}
	return string(reply.Body)
}

func headerOf(lines []string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return header
}
