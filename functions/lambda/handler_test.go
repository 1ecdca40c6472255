package main

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/google/go-cmp/cmp"

	"indexgate/internal/api"
	"indexgate/internal/clock"
	"indexgate/internal/store"
	"indexgate/internal/testkit/peers"
)

func TestAScheduledBodyIsATriggerRequest(t *testing.T) {
	r := newRig(t)
	reply := invoke[api.Triggers](t, r.handler(), []byte(`{"indexers": ["docs"], "priority": "urgent"}`))
	if len(reply.Triggers) != 1 || reply.Triggers[0].Indexer != "docs" || !r.Busy("docs") {
		t.Errorf("got %+v; a run was asked for: %t", reply, r.Busy("docs"))
	}
}

func TestARepeatedEventGetsItsFirstAnswer(t *testing.T) {
	h := newRig(t).handler()
	submit := func(invocation, payload string) string {
		ctx := lambdacontext.NewContext(t.Context(), &lambdacontext.LambdaContext{AwsRequestID: invocation})
		reply, err := h.Invoke(ctx, []byte(payload))
		if err != nil {
			t.Fatal(err)
		}
		id, _, _ := strings.Cut(string(reply), `"indexer"`)
		return id
	}
	const body, delivery = `{"indexers":["docs"]}`, `{"id":"e1","source":"aws.events","detail":{"indexers":["docs"]}}`
	if first := submit("a", body); submit("a", body) != first || submit("b", body) == first {
		t.Error("an input is not known by its invocation")
	}
	if first := submit("c", delivery); submit("d", delivery) != first {
		t.Error("an event is not known by its id")
	}
}

func TestScheduledTriggersOutlastABriefOutage(t *testing.T) {
	r := newRig(t)
	r.store.reads.Store(3)
	if reply := invoke[api.Triggers](t, r.handler(), []byte(`{"indexers":["docs"]}`)); len(reply.Triggers) != 1 || r.metrics.Len() > 0 {
		t.Errorf("got %+v and the metrics %s", reply, &r.metrics)
	}
}

func TestRefusedScheduledTriggersAreReported(t *testing.T) {
	for cause, c := range map[string]struct {
		body  string
		tries int
	}{
		"priority":          {`{"indexers":["docs"],"priority":"soon"}`, 1},
		"gone":              {`{"indexers":["gone"]}`, 1},
		"the store is down": {`{"indexers":["docs"]}`, submitTries},
	} {
		r := newRig(t)
		if c.tries > 1 {
			r.store.reads.Store(1 << 20)
		}
		began := r.clock.Now()
		_, err := try(t, r.handler(), []byte(c.body))
		if tries := int(r.clock.Now().Sub(began)/submitPause) + 1; err == nil || !strings.Contains(err.Error(), cause) || tries != c.tries {
			t.Errorf("%s: got error %v after %d tries, want %d", cause, err, tries, c.tries)
		}
		if diff := cmp.Diff([]map[string]int64{{"SchedulesRefused": 1}}, readMetrics(t, r.metrics.String())); diff != "" {
			t.Errorf("%s: %s", cause, diff)
		}
	}
}

func TestATickTellsOfASpentBudget(t *testing.T) {
	r, told := newRig(t), make(chan string, 1)
	r.network.HandleFunc("receiver.example/", func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		told <- string(body)
	})
	r.setSecret("INDEXGATE_NOTIFY_URL", "https://receiver.example/")
	r.Spend(24 * time.Hour)
	invoke[struct{}](t, r.handler(), []byte(peers.TickEvent))

	if remaining, known := readMetrics(t, r.metrics.String())[0]["RemainingSeconds"]; !known || remaining != 0 {
		t.Errorf("got the metrics %s", &r.metrics)
	}
	if len(told) == 0 || !strings.Contains(<-told, `"text"`) {
		t.Error("the invocation ended with no notification")
	}
}

// hung is a store that never answers.
type hung struct{ store.Store }

func (hung) Get(ctx context.Context, _ string) (store.Item, error) {
	<-ctx.Done()
	return store.Item{}, ctx.Err()
}

func TestEveryEventEndsBeforeItsDeadline(t *testing.T) {
	for want, payload := range map[string][]byte{
		"read the store":    []byte(peers.TickEvent),
		"were not accepted": []byte(`{"indexers":["docs"]}`),
		`"statusCode":503`:  urlEvent(http.MethodPost, "/queue/pause", token, ""),
	} {
		for _, timeout := range []time.Duration{time.Second, 116 * time.Second} {
			r := newRig(t)
			r.platform.clock = clock.Real{}
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				defer cancel()
				reply, err := newHandler(r.platform, hung{}).Invoke(ctx, payload)
				if err != nil {
					reply = []byte(err.Error())
				}
				if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) || !strings.Contains(string(reply), want) {
					t.Errorf("with %s: got %s, with %s left", timeout, reply, time.Until(deadline))
				}
			})
		}
	}
}
