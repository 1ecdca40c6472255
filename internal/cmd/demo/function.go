package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const token = "the-demo-token-of-the-function"

func (s *stage) startFunction() error {
	settings, err := function.ReadSettings(getenv)
	if err == nil {
		s.function, err = function.New(settings, function.Options{Store: memstore.New(), Clock: s.clock, Transport: s.sim, Alarm: s.alarms.Set})
	}
	return err
}

func (s *stage) webhookWaits(ctx context.Context) error {
	if err := s.startFunction(); err != nil {
		return err
	}
	s.skipTo(21 * time.Hour)
	refill := s.nextRefill()
	s.leave(0)
	change := s.sim.AddChange("docs", 2*time.Minute, 80)
	s.say("", "The quota is spent, and Azure refuses every run. A CMS publishes 80 documents.")

	s.say("$", "curl -X POST FUNCTION/webhooks/indexers/docs")
	trigger, err := s.webhook(ctx, "docs")
	if err != nil {
		return err
	} else if trigger.State != api.Waiting {
		return errors.New("the webhook should have left its trigger waiting")
	}
	s.say("function", "202 Accepted")
	return errors.Join(s.follow(ctx, trigger, refill.Add(time.Hour)), s.indexedAfter(change, refill))
}

func (s *stage) burstBecomesOneRun(ctx context.Context) (err error) {
	s.skipTo(9 * time.Hour)
	before := len(s.sim.RunsOf("docs"))
	s.say("", "Someone uploads a file every 5 seconds, and each sends a webhook.")
	var last api.Trigger
	var lastUpload time.Time
	for range 10 {
		lastUpload = s.clock.Now()
		s.sim.AddChange("docs", 4*time.Second, 1)
		if last, err = s.webhook(ctx, "docs"); err != nil {
			return err
		}
		if err = s.pass(ctx, 5*time.Second); err != nil {
			return err
		}
	}
	if err := s.follow(ctx, last, s.clock.Now().Add(time.Hour)); err != nil {
		return err
	}
	runs := s.sim.RunsOf("docs")[before:]
	if len(runs) != 1 || runs[0].Documents != 10 || runs[0].Began.Sub(lastUpload) < searchsim.LookBack {
		return fmt.Errorf("one run should have processed the 10 documents after the look-back, but the runs were %+v", runs)
	}
	s.say("", "1 run processed 10 documents, and none of them twice.")
	return nil
}

const rulesFile = `rules:
  - indexers: sql-*
    every: 15m
  - indexers: noisy
    daily-cap: 1h
`

func (s *stage) timerFires(ctx context.Context) error {
	s.say("$", "curl -X PUT FUNCTION/rules --data-binary @rules.yaml")
	s.say("", "%s", rulesFile)
	var applied api.RulesApplied
	if err := call(ctx, s.function, "PUT /rules", rulesFile, http.StatusOK, &applied); err != nil {
		return err
	}
	for end, told := s.clock.Now().Add(40*time.Minute), 0; s.clock.Now().Before(end); {
		if err := s.pass(ctx, step); err != nil {
			return err
		}
		if runs := len(s.sim.RunsOf("sql-orders")); runs > told {
			told = runs
			s.say("function", "sql-orders: its timer fires, and a run starts")
		}
	}
	if runs := len(s.sim.RunsOf("sql-orders")); runs != 3 {
		return fmt.Errorf("the timer should have started 3 runs in 40 minutes, not %d", runs)
	}
	return nil
}

func (s *stage) tenantIsCapped(ctx context.Context) error {
	s.skipTo(22 * time.Hour)
	refill := s.nextRefill()
	var change searchsim.ChangeID
	for _, upload := range []struct {
		indexer string
		work    time.Duration
	}{{"noisy", 50 * time.Minute}, {"docs", 2 * time.Minute}, {"noisy", 30 * time.Minute}} {
		s.say("", "%s uploads %.0f minutes of work.", upload.indexer, upload.work.Minutes())
		change = s.sim.AddChange(upload.indexer, upload.work, int(upload.work/(4*time.Second)))
		trigger, err := s.webhook(ctx, upload.indexer)
		if err == nil {
			err = s.follow(ctx, trigger, refill.Add(2*time.Hour))
		}
		if err != nil {
			return err
		}
	}
	return s.indexedAfter(change, refill)
}

func (s *stage) webhook(ctx context.Context, indexer string) (api.Trigger, error) {
	var accepted api.Triggers
	if err := call(ctx, s.function, "POST /webhooks/indexers/"+indexer, "", http.StatusAccepted, &accepted); err != nil {
		return api.Trigger{}, err
	}
	return accepted.Triggers[0], nil
}

// step is how often the demo looks at the function. It divides a minute.
const step = 5 * time.Second

// pass lets time go by, with the function's alarms, and its tick at each new minute.
func (s *stage) pass(ctx context.Context, d time.Duration) (err error) {
	minute := s.clock.Now().Truncate(time.Minute)
	s.alarms.Advance(d, func(indexers []string) { err = errors.Join(err, s.function.Wake(ctx, indexers)) })
	if err == nil && s.clock.Now().Sub(minute) >= time.Minute {
		_, err = s.function.Tick(ctx)
	}
	return err
}

// follow lets time go by until the trigger has succeeded, and tells of each new state.
func (s *stage) follow(ctx context.Context, trigger api.Trigger, deadline time.Time) error {
	for told := api.State(""); s.clock.Now().Before(deadline); {
		if trigger.State != told {
			told = trigger.State
			s.say("function", "%s: %s: %s", trigger.Indexer, told, trigger.Why)
		}
		if told == api.Succeeded {
			return nil
		}
		if err := s.pass(ctx, step); err != nil {
			return err
		}
		if err := call(ctx, s.function, "GET /triggers/"+url.PathEscape(trigger.ID), "", http.StatusOK, &trigger); err != nil {
			return err
		}
	}
	return fmt.Errorf("the trigger should have succeeded, but is %s", trigger.State)
}

func call[Reply any](ctx context.Context, f *function.Function, route, body string, want int, reply *Reply) error {
	method, path, _ := strings.Cut(route, " ")
	request, response := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	f.Handler().ServeHTTP(response, request)
	if response.Code != want {
		return fmt.Errorf("%s answered %d: %s", route, response.Code, response.Body)
	}
	return json.Unmarshal(response.Body.Bytes(), reply)
}
