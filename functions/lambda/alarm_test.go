package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"indexgate/internal/api"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// sentAlarm is what SQS was asked to deliver.
type sentAlarm struct {
	MessageBody  string
	DelaySeconds int
}

// withWakeQueue gives the function a queue that keeps its messages, or refuses them while sqsDown is set.
func (r *rig) withWakeQueue() {
	r.env["INDEXGATE_WAKE_QUEUE"], r.env["AWS_ENDPOINT_URL_SQS"] = "https://sqs.example/1/wake", "https://sqs.example"
	r.network.HandleFunc("sqs.example/", func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		var alarm sentAlarm
		if json.NewDecoder(req.Body).Decode(&alarm) != nil || r.sqsDown {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			r.alarms = append(r.alarms, alarm)
		}
		fmt.Fprint(w, "{}")
	})
}

func sqsEvent(bodies ...string) []byte {
	var batch events.SQSEvent
	for _, body := range bodies {
		batch.Records = append(batch.Records, events.SQSMessage{EventSource: "aws:sqs", Body: body})
	}
	payload, _ := json.Marshal(batch)
	return payload
}

// settling is a function with the default settle time, which has just accepted a trigger and holds its run.
func settling(t *testing.T, r *rig) *handler {
	t.Helper()
	delete(r.env, "INDEXGATE_SETTLE")
	h := r.handler()
	if invoke[api.Triggers](t, h, []byte(`{"indexers":["docs"]}`)); r.Busy("docs") {
		t.Fatal("the run was not held")
	}
	return h
}

func TestABatchOfAlarmsStartsAHeldRunWithNoTick(t *testing.T) {
	r := newRig(t)
	r.withWakeQueue()
	h := settling(t, r)
	if len(r.alarms) != 1 || r.alarms[0].DelaySeconds < 30 || r.alarms[0].DelaySeconds > 35 {
		t.Fatalf("sent %+v, want one message for when the run has settled", r.alarms)
	}
	r.clock.Advance(time.Duration(r.alarms[0].DelaySeconds) * time.Second)
	invoke[struct{}](t, h, sqsEvent("not ours", r.alarms[0].MessageBody, r.alarms[0].MessageBody, `{"wake":["gone"]}`))
	if !r.Busy("docs") || r.Requests()[searchsim.KindRun] != 1 || r.metrics.Len() > 0 {
		t.Errorf("the requests are %v, the metrics %q and the log:\n%s", r.Requests(), &r.metrics, &r.log)
	}
}

func TestWithoutItsAlarmAHeldRunStartsAtTheTick(t *testing.T) {
	for name, arrange := range map[string]func(*rig){
		"no queue":          func(*rig) {},
		"SQS refuses":       func(r *rig) { r.withWakeQueue(); r.sqsDown = true },
		"the alarm is lost": (*rig).withWakeQueue,
	} {
		r := newRig(t)
		arrange(r)
		h := settling(t, r)
		r.clock.Advance(time.Minute)
		if invoke[struct{}](t, h, []byte(peers.TickEvent)); !r.Busy("docs") {
			t.Errorf("%s: no run was asked for", name)
		}
	}
}

func TestAFailedWakeIsLoggedAndNotRepeated(t *testing.T) {
	r := newRig(t)
	r.store.reads.Store(1 << 20)
	if invoke[struct{}](t, r.handler(), sqsEvent(`{"wake":["docs"]}`)); !strings.Contains(r.log.String(), "the store is down") {
		t.Errorf("the log has:\n%s", &r.log)
	}
}
