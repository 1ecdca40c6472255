package main

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/web"
)

// Every secret here holds the word "secret", and nothing else does.
const (
	token  = "secret-token-for-everything"
	apiKey = "secret-key"
	// patience bounds a test that would otherwise hang. It measures nothing.
	patience = 5 * time.Minute
)

// site is a simulated service and a data file, which outlast the processes that use them.
type site struct {
	*testing.T
	ctx      context.Context
	binary   string
	sim      *searchsim.Service
	endpoint string
	env      []string
}

func newSite(t *testing.T, binary string, config searchsim.Config) *site {
	t.Helper()
	if config.APIKey = apiKey; config.Now == nil {
		config.Now = clocktest.FromMorning()
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	s := &site{T: t, ctx: ctx, binary: binary, sim: searchsim.New(config)}
	s.sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 20 * time.Millisecond})
	service := httptest.NewServer(s.sim)
	t.Cleanup(service.Close)
	s.endpoint = service.URL
	s.env = []string{
		"AZURE_SEARCH_ENDPOINT=" + service.URL, "AZURE_SEARCH_API_KEY=" + apiKey, "INDEXGATE_TOKEN=" + token,
		"INDEXGATE_LISTEN=127.0.0.1:0", "INDEXGATE_TICK=20ms", "INDEXGATE_SETTLE=0",
		"INDEXGATE_DATA=" + filepath.Join(t.TempDir(), "new", "queue.db"),
	}
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) command(env ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, s.binary)
	cmd.Env = append(append([]string{}, s.env...), env...)
	return cmd
}

// process is the real binary, listening.
type process struct {
	*api.Client
	cmd *exec.Cmd
	// log is complete once exited is closed.
	log    strings.Builder
	exited chan struct{}
}

// start also holds every line of the log to being JSON with no secret.
func (s *site) start(env ...string) *process {
	s.Helper()
	p := &process{cmd: s.command(env...), exited: make(chan struct{})}
	stderr, err := p.cmd.StderrPipe()
	s.must(err)
	s.must(p.cmd.Start())
	s.Cleanup(p.kill)
	listening := make(chan string, 1)
	go func() {
		defer close(p.exited)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			p.log.WriteString(lines.Text() + "\n")
			var line struct{ Msg, Address string }
			if json.Unmarshal(lines.Bytes(), &line) != nil || strings.Contains(lines.Text(), "secret") {
				s.Errorf("it logged: %s", lines.Text())
			}
			if line.Msg == "listening" {
				listening <- line.Address
			}
		}
		_ = p.cmd.Wait() // Tests read the exit code.
	}()
	select {
	case address := <-listening:
		p.Client, err = api.NewClient("http://"+address, token, web.Config{Tries: 1})
		s.must(err)
	case <-p.exited:
		s.Fatalf("it did not start: %s", &p.log)
	}
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// until polls another process, which shares no clock with the test.
func (s *site) until(what string, done func() bool) {
	s.Helper()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for !done() {
		select {
		case <-ticker.C:
		case <-s.ctx.Done():
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s *site) awaitTick(p *process) {
	s.Helper()
	s.until("a tick has ended", func() bool {
		q, err := p.Queue(s.ctx)
		s.must(err)
		return !q.LastTickAt.IsZero()
	})
}

func (s *site) awaitSuccess(p *process, ids ...string) {
	s.Helper()
	s.until("the triggers have succeeded", func() bool {
		triggers, err := p.Find(s.ctx, ids)
		s.must(err)
		done := true
		for _, trigger := range triggers {
			if trigger.State.Final() && trigger.State != api.Succeeded {
				s.Fatalf("it ended so: %+v", trigger)
			}
			done = done && trigger.State.Final()
		}
		return done
	})
}

func (s *site) trigger(p *process) api.Trigger {
	s.Helper()
	triggers, err := p.Submit(s.ctx, api.TriggerRequest{Indexers: []string{"docs"}}, "")
	s.must(err)
	return triggers[0]
}
