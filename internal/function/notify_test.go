package function_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// events gives each message's events, with spaces between the messages.
func (r *rig) events() string {
	var all []string
	for _, m := range r.messages {
		all = append(all, strings.Join(m.Events, "+"))
	}
	return strings.Join(all, " ")
}

func (r *rig) wantEvents(want string) {
	r.Helper()
	if got := r.events(); got != want {
		r.Fatalf("the events are %q, want %q: %+v", got, want, r.messages)
	}
}

func TestAnOutageAndItsEndAreToldOnceEach(t *testing.T) {
	for name, fault := range map[string]searchsim.Fault{
		"every request": {Status: http.StatusForbidden, Times: searchsim.Forever},
		"only runs":     {Kind: searchsim.KindRun, Status: http.StatusForbidden, Times: searchsim.Forever},
		"only statuses": {Kind: searchsim.KindStatus, Status: http.StatusForbidden, Times: searchsim.Forever},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				r.sim.Inject(fault)
				r.submit(`{"indexers": "docs"}`)
				for range 45 {
					r.Function = r.newReplica()
					r.tick(1)
				}
				if r.wantEvents("service-unreachable"); !strings.Contains(r.messages[0].Text, "403 Forbidden") {
					r.Errorf("the message lacks the cause: %s", r.messages[0].Text)
				}
				r.sim.ClearFaults()
				r.tick(10)
				r.wantEvents("service-unreachable service-recovered")
			})
		})
	}
}

func TestOneBadTickIsNotNews(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.sim.Inject(searchsim.Fault{Status: http.StatusServiceUnavailable, Times: 2})
		r.tick(5)
		r.wantEvents("")
	})
}

// tickWithoutStore lets n ticks fail at their first write.
func (r *rig) tickWithoutStore(n int) {
	r.Helper()
	r.store.full = true
	defer func() { r.store.full = false }()
	for range n {
		time.Sleep(time.Minute)
		if _, err := r.Tick(r.Context()); err == nil {
			r.Fatal("a tick finished although the store takes no writes")
		}
	}
}

func TestAFailingStoreAndItsRecoveryAreToldOnceEach(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		for range 3 { // Single failures do not add up.
			r.tickWithoutStore(1)
			r.tick(1)
		}
		r.wantEvents("")

		r.tickWithoutStore(45)
		r.wantEvents("store-failing")
		if text := r.messages[0].Text; !strings.Contains(text, "since 00:07 UTC (1 min ago)") || strings.Contains(text, errDiskFull.Error()) {
			r.Errorf("the message must say since when, and leave the store's error to the log: %s", text)
		}
		r.tick(5)
		if r.wantEvents("store-failing store-recovered"); !strings.Contains(r.messages[1].Text, "after failing for 45 min") {
			r.Errorf("the message does not say how long it lasted: %s", r.messages[1].Text)
		}

		r.tickWithoutStore(2)
		r.wantEvents("store-failing store-recovered store-failing")
	})
}

func TestUndeliveredNewsOfTheStoreIsSentAgain(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.status = http.StatusBadGateway
		r.tickWithoutStore(5)
		r.wantEvents("store-failing store-failing")

		r.status, r.messages = http.StatusOK, nil
		r.tickWithoutStore(40)
		r.wantEvents("store-failing")
	})
}

func TestFailedDocumentsAreToldOnceInTheTeamsFormat(t *testing.T) {
	withRig(t, env{"INDEXGATE_NOTIFY_FORMAT": " Teams "}, func(r *rig) {
		r.sim.Script("docs", searchsim.Outcome{Documents: 25, FailedDocuments: 25, Errors: []searchsim.ItemError{
			{Key: "a.pdf", Message: "see [this](https://other.example) <at>all</at>", Name: "Embed", Details: "throttled"},
		}})
		for range 2 { // The second run processes nothing, so the documents stay failed.
			r.submit(`{"indexers": "docs"}`)
			r.tick(10)
		}
		r.wantEvents("documents-failed")
		m := r.messages[0]
		if m.Type != "message" || m.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" || m.Attachments[0].Content.Type != "AdaptiveCard" {
			r.Fatalf("Teams would drop %+v", m)
		}
		var card strings.Builder
		for _, block := range m.Attachments[0].Content.Body {
			card.WriteString(block.Text + "\n")
		}
		for _, want := range []string{"25 documents failed in docs", `\[this\]`, `\<at\>`, "Embed", "throttled"} {
			if !strings.Contains(card.String(), want) {
				r.Errorf("want %q in: %s", want, &card)
			}
		}
	})
}

func TestUndeliveredNewsIsSentByAnyReplicaUntilItArrives(t *testing.T) {
	withRig(t, env{"INDEXGATE_DAILY_CAP": "1h"}, func(r *rig) {
		r.status = http.StatusBadGateway
		r.sim.Spend(time.Hour)
		r.tick(3)
		r.wantEvents("budget-spent budget-spent budget-spent")

		r.Function, r.status, r.messages = r.newReplica(), http.StatusOK, nil
		r.tick(5)
		if r.wantEvents("budget-spent"); !strings.Contains(r.messages[0].Text, "Delayed news from 00:01 UTC (3 min ago)") {
			r.Errorf("the message does not say that it is late: %s", r.messages[0].Text)
		}
	})
}

func TestAReplicaLeavesAMessageToTheOneThatIsSendingIt(t *testing.T) {
	withRig(t, env{"INDEXGATE_DAILY_CAP": "1h"}, func(r *rig) {
		r.status = 0
		r.sim.Spend(time.Hour)
		sent := make(chan struct{})
		report, err := r.Dispatch(r.Context())
		r.must(err)
		go func() { r.Notify(r.Context(), report, nil); close(sent) }()
		synctest.Wait()
		_, err = r.newReplica().Tick(r.Context())
		r.must(err)
		<-sent
		r.wantEvents("budget-spent")

		// A receiver that never answers may be showing every copy.
		if r.tick(120); len(r.messages) < 3 || len(r.messages) > 10 {
			r.Errorf("in two hours it was sent %d times", len(r.messages))
		}
	})
}
