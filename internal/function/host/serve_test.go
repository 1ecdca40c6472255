package host

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/function"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const (
	token  = "the-token-that-opens-everything"
	apiKey = "the-admin-key"
)

// deadReceiver is the way to a service, and to a receiver of notifications that never answers.
type deadReceiver struct {
	sim            *searchsim.Service
	readsMeanwhile chan int
}

func (d deadReceiver) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != "receiver.example" {
		return d.sim.RoundTrip(req)
	}
	before := d.sim.Requests()[searchsim.KindStats]
	<-req.Context().Done()
	select {
	case d.readsMeanwhile <- d.sim.Requests()[searchsim.KindStats] - before:
	default: // The first try is the one that counts. An undelivered notification is tried again.
	}
	return nil, req.Context().Err()
}

func settingsOfTests(t *testing.T) function.Settings {
	t.Helper()
	env := map[string]string{
		"AZURE_SEARCH_ENDPOINT": searchsim.Endpoint, "AZURE_SEARCH_API_KEY": apiKey,
		"INDEXGATE_TOKEN": token, "INDEXGATE_NOTIFY_URL": "https://receiver.example/",
	}
	settings, err := function.ReadSettings(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestAServiceThatAnswersInElevenSecondsGetsRuns(t *testing.T) {
	settings := settingsOfTests(t)
	synctest.Test(t, func(t *testing.T) {
		sim := searchsim.New(searchsim.Config{APIKey: apiKey, Latency: 11 * time.Second})
		sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: time.Second})
		change := sim.AddChange("docs", time.Second, 1)
		f, err := function.New(settings, function.Options{Store: memstore.New(), Transport: sim})
		if err == nil {
			_, err = f.Submit(t.Context(), []byte(`{"indexers": ["docs"]}`), "")
		}
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		keepTicking(ctx, f, time.Minute, slog.New(slog.DiscardHandler))
		if _, indexed := sim.Searchable(change); !indexed {
			t.Errorf("the change was not indexed; the requests were %v", sim.Requests())
		}
	})
}

func TestTicksGoOnWhileANotificationIsNotRead(t *testing.T) {
	settings := settingsOfTests(t)
	synctest.Test(t, func(t *testing.T) {
		network := deadReceiver{searchsim.New(searchsim.Config{APIKey: apiKey}), make(chan int, 1)}
		network.sim.Spend(24 * time.Hour)
		f, err := function.New(settings, function.Options{Store: memstore.New(), Transport: network})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*function.NotifyLimit)
		defer cancel()
		keepTicking(ctx, f, 20*time.Millisecond, slog.New(slog.DiscardHandler))
		if len(network.readsMeanwhile) == 0 {
			t.Fatal("no notification came")
		}
		if reads := <-network.readsMeanwhile; reads < 2 {
			t.Errorf("while the receiver hung, the ticks read the budget %d times", reads)
		}
	})
}
