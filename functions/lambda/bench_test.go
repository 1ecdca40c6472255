//go:build peers

package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

const bearer = "Authorization: Bearer " + token

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Millisecond)
}

// nodePeer installs the Node handler's packages if they are missing, and returns its command.
func nodePeer(b *testing.B) []string {
	dir := filepath.Join(peers.Root(), "internal", "testkit", "bench", "lambda-peer")
	if _, err := os.Stat(filepath.Join(dir, "node_modules", ".package-lock.json")); err != nil {
		install := exec.CommandContext(b.Context(), peers.Tool(b, "npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		install.Dir = dir
		if output, err := install.CombinedOutput(); err != nil {
			b.Fatalf("npm ci: %v\n%s", err, output)
		}
	}
	return []string{peers.Tool(b, "node"), filepath.Join(dir, "handler.js")}
}

// BenchmarkColdStart times the first invocation of a new process, from the event to the reply, by
// turns for the function and the Node handler. Neither reads a secret, or asks AWS or Azure anything.
func BenchmarkColdStart(b *testing.B) {
	const pairs, target = 9, 0.1
	commands := [][]string{{peers.BuildLambda(b)}, nodePeer(b)}
	env := append([]string{"INDEXGATE_TABLE=unused", "AZURE_SEARCH_ENDPOINT=" + newService(b, searchsim.Config{}).url}, plainSecrets...)
	var times [2][]time.Duration
	for b.Loop() {
		for range pairs {
			for i, command := range commands {
				function := peers.StartLambda(b, env, command...)
				began := time.Now()
				call(b, function, "GET", "/healthz", "", http.StatusOK)
				times[i] = append(times[i], time.Since(began))
				function.Stop()
			}
		}
	}
	ours, node := median(times[0]), median(times[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "ms")
	b.ReportMetric(node, "node-ms")
	b.ReportMetric(ours/node, "of-node")
	if ours/node > target {
		b.Errorf("a cold start takes %.1f ms, which is %.2f of Node's %.1f ms; the target is %.2f", ours, ours/node, node, target)
	}
}

// BenchmarkMemory has one instance accept triggers for 3,000 indexers during a lockout, show them,
// tick over them, and start them after the refill.
func BenchmarkMemory(b *testing.B) {
	const indexers, target = 3000, 128 << 20
	binary, dynamo := peers.BuildLambda(b), peers.StartDynamo(b)
	var peak int64
	for b.Loop() {
		s := newStack(b, binary, dynamo, newService(b, searchsim.Config{}, fleet(indexers)...))
		s.Spend(24 * time.Hour)
		function, client := s.instance(b, plainSecrets...)
		for i := range 3 {
			must(client.Submit(b.Context(), api.TriggerRequest{Indexers: []string{"*"}}, fmt.Sprint("key-", i)))(b)
			s.minutes(b, function, 1)
		}
		if waiting := len(must(client.Queue(b.Context()))(b).Waiting); waiting != indexers {
			b.Fatalf("%d indexers wait, want %d", waiting, indexers)
		}
		call(b, function, "GET", "/", "", http.StatusOK, bearer)
		s.clock.Advance(15 * time.Hour)
		s.minutes(b, function, 5)
		if len(s.Runs()) == 0 {
			b.Fatal("nothing ran after the refill")
		}
		peak = max(peak, function.PeakMemory(b))
		function.Stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(peak)/(1<<20), "peak-MB")
	if peak > target {
		b.Errorf("the function needs %d MB; the target is %d", peak>>20, target>>20)
	}
}

// benchedRoute is a request in which ID stands for a trigger's id.
type benchedRoute struct {
	method, path, body string
	status             int
	// readsFleet means that it may take as much longer as the fleet is larger.
	readsFleet bool
}

var benchedRoutes = []benchedRoute{
	{"GET", "/healthz", "", 200, false},
	{"POST", "/triggers", `{"indexers":["tenant-0001"]}`, 202, false},
	{"GET", "/triggers/ID", "", 200, false},
	{"POST", "/triggers/find", `{"ids":["ID"]}`, 200, false},
	{"POST", "/webhooks/indexers/tenant-0001", "{}", 202, false},
	{"POST", "/webhooks/blobs", `[{"eventType":"Microsoft.Storage.BlobCreated","subject":"/blobServices/default/containers/tenant-0002/blobs/a.pdf"}]`, 202, false},
	{"POST", "/check", `{"indexers":["tenant-0001"]}`, 200, false},
	{"GET", "/budget", "", 200, false},
	{"GET", "/queue", "", 200, true},
	{"GET", "/indexers/tenant-0001", "", 200, false},
	{"GET", "/metrics", "", 200, true},
	{"GET", "/", "", 200, true},
	{"TICK", "", "", 0, true},
	{"GET", "/readyz", "", 200, false},
	{"PUT", "/rules", `{"rules":[{"indexers":"tenant-000*","weight":2}]}`, 200, true},
	{"GET", "/rules", "", 200, false},
	{"POST", "/queue/pause", "", 200, false},
	{"POST", "/queue/resume", "", 200, false},
	{"POST", "/queue/retry", "{}", 202, true},
	{"POST", "/triggers/withdraw", `{"ids":["ID"]}`, 200, false},
	{"DELETE", "/triggers/ID", "", 200, false},
	{"POST", "/queue/cancel", `{"indexers":["tenant-0001"]}`, 200, true},
}

// budgetPace keeps the function's own limit on reading the budget out of the time of the routes that read it.
const budgetPace = 400 * time.Millisecond

// BenchmarkRoutes times each route and the tick, on warm instances, by turns for a small and a large
// fleet in which every indexer waits for the refill. The times include the emulator's and dynalite's.
func BenchmarkRoutes(b *testing.B) {
	const small, large, samples, slack = 3, 1000, 15, 3
	binary, dynamo := peers.BuildLambda(b), peers.StartDynamo(b)
	var senders []func(*testing.B, benchedRoute)
	for _, size := range []int{small, large} {
		s := newStack(b, binary, dynamo, newService(b, searchsim.Config{}, fleet(size)...))
		s.Spend(24 * time.Hour)
		function, client := s.instance(b, plainSecrets...)
		id := must(client.Submit(b.Context(), api.TriggerRequest{Indexers: []string{"*"}}, ""))(b)[0].ID
		senders = append(senders, func(b *testing.B, r benchedRoute) {
			if r.method == "TICK" {
				s.minutes(b, function, 1)
				return
			}
			call(b, function, r.method, strings.ReplaceAll(r.path, "ID", id), strings.ReplaceAll(r.body, "ID", id), r.status, bearer)
		})
	}
	for _, r := range benchedRoutes {
		b.Run(r.method+strings.ReplaceAll(r.path, "/", "_"), func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for range samples {
					if r.path == "/check" || r.path == "/budget" {
						time.Sleep(budgetPace)
					}
					for i, send := range senders {
						began := time.Now()
						send(b, r)
						times[i] = append(times[i], time.Since(began))
					}
				}
			}
			growth, target := median(times[1])/median(times[0]), float64(slack)
			if r.readsFleet {
				target = large / small
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times[0]), "ms-at-3")
			b.ReportMetric(median(times[1]), "ms-at-1000")
			b.ReportMetric(growth, "growth")
			if growth > target {
				b.Errorf("it takes %.1f times as long on the large fleet; the target is %.0f", growth, target)
			}
		})
	}
}
