//go:build peers

package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"indexgate/internal/api"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

func TestUnderTheEmulator(t *testing.T) {
	binary, dynamo := peers.BuildLambda(t), peers.StartDynamo(t)
	for name, scenario := range map[string]func(*testing.T, *stack){
		"a trigger outlasts exhaustion":        exhaustionAndRefill,
		"the dashboard's cookie travels":       dashboardCookie,
		"a message from SQS starts a held run": wakeThroughSQS,
		"bad settings, no start":               badSettings,
		"no store, no 202":                     noStore,
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, newStack(t, binary, dynamo, newService(t, searchsim.Config{}, "docs", "faq")))
		})
	}
	t.Run("a run is asked for before the reply", func(t *testing.T) {
		shortPath(t, newStack(t, binary, dynamo, newService(t, searchsim.Config{}, fleet(shortPathTries)...)))
	})
	t.Run("signing in as an Entra app", func(t *testing.T) {
		entraApp(t, newStack(t, binary, dynamo, newService(t, searchsim.Config{Bearer: judgeBearer}, "docs")))
	})
}

const shortPathTries = 10

// shortPath tries again when a request takes longer than the 2 seconds after which the function rightly
// leaves its run to the tick.
func shortPath(t *testing.T, s *stack) {
	_, client := s.instance(t, plainSecrets...)
	for _, name := range fleet(shortPathTries) {
		began := time.Now()
		triggers := must(client.Submit(t.Context(), api.TriggerRequest{Indexers: []string{name}, Awaited: true}, ""))(t)
		if s.Busy(name) {
			return
		}
		if time.Since(began) < 2*time.Second {
			t.Fatalf("no run was asked for: %+v", triggers)
		}
	}
	t.Error("every request was too slow to ask for its run")
}

func exhaustionAndRefill(t *testing.T, s *stack) {
	vault := peers.StartMoto(t)
	env := append(vault.Env(), "INDEXGATE_TOKEN_ARN="+vault.CreateSecret(t, token),
		"INDEXGATE_WEBHOOK_TOKEN_ARN="+vault.CreateSecret(t, webhookToken), "AZURE_SEARCH_API_KEY_ARN="+vault.CreateSecret(t, adminKey))
	first, client := s.instance(t, env...)
	wantState := func(id string, want api.State) {
		t.Helper()
		if got := must(client.Find(t.Context(), []string{id}))(t)[0]; got.State != want {
			t.Fatalf("the trigger is %s (%s), want %s", got.State, got.Why, want)
		}
	}

	docs := s.AddChange("docs", time.Hour, 900)
	cut := must(client.Submit(t.Context(), api.TriggerRequest{Indexers: []string{"docs"}}, ""))(t)[0]
	s.minutes(t, first, 2)
	wantState(cut.ID, api.Running)

	// Someone else spends the day, which stops that run, and a webhook comes during the lockout.
	s.Spend(24 * time.Hour)
	s.minutes(t, first, 12)
	faq := s.AddChange("faq", time.Minute, 15)
	call(t, first, "POST", "/webhooks/indexers/faq?token=wrong", "", http.StatusUnauthorized)
	call(t, first, "POST", "/webhooks/indexers/faq?token="+webhookToken, "\xff not JSON", http.StatusAccepted)
	s.minutes(t, first, 2)
	wantState(cut.ID, api.Waiting)
	first.Stop()
	ticks := readMetrics(t, first.Output())
	last := ticks[len(ticks)-1]
	if remaining, known := last["RemainingSeconds"]; !known || remaining != 0 || last["QueueDepth"] != 2 || last["OldestWaitSeconds"] < 10*60 {
		t.Errorf("during the lockout the metrics are %v", last)
	}
	if runs := s.Runs(); len(runs) != 1 || runs[0].Ending != searchsim.Cut {
		t.Fatalf("before the refill the runs are %+v, want the one that the quota stopped", runs)
	}

	// Another instance sees the refill.
	second, client := s.instance(t, env...)
	s.clock.Advance(s.clock.Now().Truncate(24 * time.Hour).Add(24 * time.Hour).Sub(s.clock.Now()))
	s.minutes(t, second, 90)
	wantState(cut.ID, api.Succeeded)
	for _, change := range []searchsim.ChangeID{docs, faq} {
		if _, ok := s.Searchable(change); !ok {
			t.Errorf("change %v was never indexed; the runs are %+v", change, s.Runs())
		}
	}
	second.Stop()

	log, sums := first.Output()+second.Output(), map[string]int64{}
	for _, figures := range readMetrics(t, log) {
		for name, value := range figures {
			sums[name] += value
		}
	}
	if len(s.Runs()) != 3 || sums["RunsStoppedByQuota"] != 1 || sums["RunsSucceeded"] != 2 || sums["TriggersFailed"] != 0 {
		t.Errorf("there were %d runs, want 3, and the metrics add up to %v", len(s.Runs()), sums)
	}
	for _, secret := range []string{token, webhookToken, adminKey} {
		if strings.Contains(log, secret) {
			t.Errorf("the log holds %s", secret)
		}
	}
}

func dashboardCookie(t *testing.T, s *stack) {
	function, _ := s.instance(t, plainSecrets...)
	req := must(http.NewRequestWithContext(t.Context(), http.MethodPost, peers.FunctionURL, strings.NewReader("token="+token)))(t)
	reply := must(function.RoundTrip(req))(t) //nolint:bodyclose // It is in memory.
	cookies := reply.Cookies()
	if len(cookies) != 1 || !cookies[0].Secure {
		t.Fatalf("got %d with the cookies %v, want a secure one", reply.StatusCode, cookies)
	}
	cookie := "Cookie: other=1; " + cookies[0].Name + "=" + cookies[0].Value
	if page := call(t, function, "GET", "/", "", http.StatusOK, cookie); strings.Contains(page, `name="token"`) {
		t.Error("the cookie leads back to the sign-in form")
	}
}

func badSettings(t *testing.T, s *stack) {
	for setting, says := range map[string]string{"INDEXGATE_TOKEN=": "INDEXGATE_TOKEN is not set", "INDEXGATE_DAILYCAP=1h": "INDEXGATE_DAILY_CAP"} {
		function, _ := s.instance(t, append(plainSecrets, setting)...)
		_, err := function.Invoke(t.Context(), []byte(peers.TickEvent))
		function.Stop()
		if err == nil || !strings.Contains(function.Output(), says) {
			t.Errorf("with %s: got error %v", setting, err)
		}
	}
}

func noStore(t *testing.T, s *stack) {
	function, _ := s.instance(t, append(plainSecrets, "INDEXGATE_TABLE=missing")...)
	call(t, function, "POST", "/triggers", `{"indexers":["docs"]}`, http.StatusServiceUnavailable, "Authorization: Bearer "+token)
	if s.Busy("docs") {
		t.Error("a run was asked for")
	}
}

// wakeThroughSQS plays Lambda's event source, which hands the queue's messages to the function.
func wakeThroughSQS(t *testing.T, s *stack) {
	account := peers.StartMoto(t)
	queues := sqs.NewFromConfig(peers.AWSConfig(account.URL))
	queue := must(queues.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("wake")}))(t).QueueUrl
	function, client := s.instance(t, slices.Concat(plainSecrets, account.Env(), []string{"INDEXGATE_WAKE_QUEUE=" + *queue, "INDEXGATE_SETTLE=2s"})...)

	must(client.Submit(t.Context(), api.TriggerRequest{Indexers: []string{"docs"}}, ""))(t)
	messages := must(queues.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: queue, WaitTimeSeconds: 20}))(t).Messages
	if len(messages) != 1 || s.Busy("docs") {
		t.Fatalf("SQS has %d messages; a run was asked for: %t", len(messages), s.Busy("docs"))
	}
	s.clock.Advance(5 * time.Second)
	if must(function.Invoke(t.Context(), sqsEvent(*messages[0].Body)))(t); !s.Busy("docs") {
		t.Error("the message started no run")
	}
}
