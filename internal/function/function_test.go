package function_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/store"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

type message struct {
	Text   string
	Events []string
	// Type and Attachments are those of the Teams format.
	Type        string
	Attachments []struct {
		ContentType string
		Content     struct {
			Type string
			Body []struct{ Text string }
		}
	}
}

var errDiskFull = errors.New("no space left on device")

// fillingStore takes no writes while it is full.
type fillingStore struct {
	store.Store
	full bool
}

func (s *fillingStore) Put(ctx context.Context, item store.Item) (string, error) {
	if s.full {
		return "", errDiskFull
	}
	return s.Store.Put(ctx, item)
}

// rig is a function, its service and the receiver of its notifications, on synctest's clock.
type rig struct {
	*testing.T
	*function.Function
	sim   *searchsim.Service
	store *fillingStore
	// newReplica returns another function on the same store.
	newReplica func() *function.Function
	log        bytes.Buffer
	messages   []message
	// status is the receiver's answer, with the URL as its body. With 0 it hangs.
	status int
}

func withRig(t *testing.T, e env, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, status: http.StatusOK, sim: searchsim.New(searchsim.Config{APIKey: "secret-key"})}
		r.sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 10 * time.Second})
		settings, err := e.settings()
		r.must(err)
		r.store = &fillingStore{Store: memstore.New()}
		options := function.Options{Store: r.store, Transport: r, Log: slog.New(slog.NewTextHandler(&r.log, nil))}
		r.newReplica = func() *function.Function {
			replica, err := function.New(settings, options)
			r.must(err)
			return replica
		}
		r.Function = r.newReplica()
		test(r)
		if strings.Contains(r.log.String(), "secret") {
			t.Errorf("the log holds a secret: %s", &r.log)
		}
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.String() != notifyURL {
		return r.sim.RoundTrip(req)
	}
	var m message
	if err := json.NewDecoder(req.Body).Decode(&m); err != nil || req.Header.Get("Api-Key")+req.Header.Get("Authorization") != "" {
		r.Errorf("a notification came with %v: %v", req.Header, err)
	}
	if r.messages = append(r.messages, m); r.status == 0 {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(strings.NewReader(notifyURL))}, nil
}

func (r *rig) submit(body string) {
	r.Helper()
	_, err := r.Submit(r.Context(), []byte(body), "")
	r.must(err)
}

func (r *rig) tick(n int) {
	r.Helper()
	for range n {
		time.Sleep(time.Minute)
		before := len(r.messages)
		_, err := r.Tick(r.Context())
		if r.must(err); len(r.messages) > before+1 {
			r.Errorf("one tick sent %+v", r.messages[before:])
		}
	}
}

func TestAScheduledEventResetsOnceUnderItsKey(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		for range 2 {
			_, err := r.Submit(r.Context(), []byte(`{"indexers": "docs", "reset": true}`), "event-1")
			r.must(err)
			r.tick(5)
		}
		if resets, runs := r.sim.Resets("docs"), r.sim.Runs(); len(resets) != 1 || len(runs) != 1 {
			r.Errorf("reset at %v, and ran %+v", resets, runs)
		}
		if _, err := r.Submit(r.Context(), []byte(`{"indexer": "docs"}`), ""); api.StatusOf(err) != http.StatusBadRequest {
			r.Errorf("a bad body gave %v", err)
		}
		if len(r.messages) != 0 {
			r.Errorf("with nothing to tell, it sent %+v", r.messages)
		}
	})
}

func TestATickTriesTheServiceTwice(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.sim.Inject(searchsim.Fault{Status: http.StatusServiceUnavailable, Times: searchsim.Forever})
		if r.tick(1); r.sim.Requests().Total() != 2 {
			r.Errorf("it made %v", r.sim.Requests())
		}
	})
}

func TestTheBudgetRunsOutAndTheBacklogClears(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		time.Sleep(23 * time.Hour)
		r.sim.Spend(24 * time.Hour)
		r.submit(`{"indexers": "docs"}`)
		r.tick(90)
		got := fmt.Sprint(r.messages)
		for _, want := range []string{"sim.search.example", "it refills in 59 min. 1 indexer is waiting", "will wait. [budget-spent]", "is left. [backlog-cleared]"} {
			if len(r.messages) != 2 || !strings.Contains(got, want) {
				r.Errorf("want %q in two messages: %s", want, got)
			}
		}
	})
}

func TestManyFailuresAreOneShortMessageThatMentionsNobody(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		for i := range 50 {
			name, cause := fmt.Sprintf("shop-%03d", i), "<!channel> see <https://evil.example|this> & that\nnow"
			if i < 4 {
				cause = "a bad " + []string{"key", "skill", "index", "source"}[i]
			}
			r.sim.AddIndexer(searchsim.Indexer{Name: name})
			for range 10 {
				r.sim.Script(name, searchsim.Outcome{Duration: time.Second, Message: cause})
			}
		}
		r.submit(`{"indexers": "shop-*", "estimateSeconds": 1, "awaited": true}`)
		r.tick(50)
		if len(r.messages) != 1 {
			r.Fatalf("sent %+v", r.messages)
		}
		text := r.messages[0].Text
		for _, want := range []string{"50 triggers failed", "shop-008 and 41 more", "&lt;!channel&gt;", "&amp; that now", "2 other causes"} {
			if !strings.Contains(text, want) || strings.ContainsAny(text, "<>") || len(text) > 1000 {
				r.Fatalf("want %q, briefly and with no brackets, in: %s", want, text)
			}
		}
	})
}

func TestADeadReceiverHoldsUpNothing(t *testing.T) {
	for name, status := range map[string]int{"it hangs": 0, "it refuses": http.StatusInternalServerError} {
		t.Run(name, func(t *testing.T) {
			withRig(t, env{"INDEXGATE_DAILY_CAP": "1h"}, func(r *rig) {
				r.status = status
				r.sim.Spend(time.Hour)
				began := time.Now()
				r.tick(1)
				if took := time.Since(began) - time.Minute; took > function.NotifyLimit || len(r.messages) != 1 {
					r.Errorf("on the simulated clock the tick took %s, and sent %+v", took, r.messages)
				}
				if log := r.log.String(); !strings.Contains(log, "not delivered") || !strings.Contains(log, "daily cap of 1 h is spent") {
					r.Errorf("the log lacks the message: %s", log)
				}
			})
		})
	}
}

func TestWithNoURLNobodyIsTold(t *testing.T) {
	withRig(t, env{"INDEXGATE_NOTIFY_URL": ""}, func(r *rig) {
		r.sim.Spend(24 * time.Hour)
		report, err := r.Tick(r.Context())
		if r.must(err); !report.News.RanOut || strings.Contains(r.log.String(), "notification") {
			r.Errorf("got %+v, and logged %s", report, &r.log)
		}
	})
}
