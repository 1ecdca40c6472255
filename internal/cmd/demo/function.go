package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/testkit/memstore"
)

const token = "the-demo-token-of-the-function"

func (s *stage) webhookWaits(ctx context.Context) error {
	settings, err := function.ReadSettings(getenv)
	if err != nil {
		return err
	}
	f, err := function.New(settings, function.Options{Store: memstore.New(), Clock: s.clock, Transport: s.sim})
	if err != nil {
		return err
	}
	s.skipTo(21 * time.Hour)
	refill := s.nextRefill()
	s.leave(0)
	change := s.sim.AddChange("docs", 2*time.Minute, 80)
	s.say("", "The quota is spent, and Azure refuses every run. A CMS publishes 80 documents.")

	s.say("$", "curl -X POST FUNCTION/webhooks/indexers/docs")
	var accepted api.Triggers
	if err := call(ctx, f, http.MethodPost, "/webhooks/indexers/docs", http.StatusAccepted, &accepted); err != nil {
		return err
	}
	if len(accepted.Triggers) != 1 || accepted.Triggers[0].State != api.Waiting {
		return errors.New("the webhook should have left one trigger waiting")
	}
	s.say("function", "202 Accepted")
	if err := s.follow(ctx, f, accepted.Triggers[0], refill.Add(time.Hour)); err != nil {
		return err
	}
	return s.indexedAfter(change, refill)
}

// follow ticks once a minute until the trigger has succeeded, and tells of each new state.
func (s *stage) follow(ctx context.Context, f *function.Function, trigger api.Trigger, deadline time.Time) error {
	for told := api.State(""); s.clock.Now().Before(deadline); {
		if trigger.State != told {
			told = trigger.State
			s.say("function", "%s: %s", told, trigger.Why)
		}
		if told == api.Succeeded {
			return nil
		}
		s.clock.Advance(time.Minute)
		if _, err := f.Tick(ctx); err != nil {
			return err
		}
		if err := call(ctx, f, http.MethodGet, "/triggers/"+url.PathEscape(trigger.ID), http.StatusOK, &trigger); err != nil {
			return err
		}
	}
	return fmt.Errorf("the trigger should have succeeded, but is %s", trigger.State)
}

func call[Reply any](ctx context.Context, f *function.Function, method, path string, want int, reply *Reply) error {
	request, response := httptest.NewRequestWithContext(ctx, method, path, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	f.Handler().ServeHTTP(response, request)
	if response.Code != want {
		return fmt.Errorf("%s %s answered %d: %s", method, path, response.Code, response.Body)
	}
	return json.Unmarshal(response.Body.Bytes(), reply)
}
