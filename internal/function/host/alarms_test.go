package host

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAlarmsRingOnTimeAndAreAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		a, began := newAlarms(ctx, slog.New(slog.DiscardHandler)), time.Now()
		var mu sync.Mutex
		var events []string
		note := func(event string) {
			mu.Lock()
			defer mu.Unlock()
			events = append(events, fmt.Sprint(time.Since(began), " ", event))
		}
		a.wake = func(ctx context.Context, indexers []string) error {
			note(fmt.Sprint("wake ", indexers))
			<-ctx.Done() // Each wake is slow, and takes a while to end.
			time.Sleep(time.Second)
			return nil
		}
		set := func(after time.Duration, indexers ...string) {
			if err := a.set(t.Context(), after, indexers); err != nil {
				t.Fatal(err)
			}
		}
		set(30*time.Second, "faq", "docs")
		set(30*time.Second+time.Millisecond, "docs", "blog")
		set(10*time.Second, "news")
		set(time.Hour, "dropped")

		time.Sleep(time.Minute)
		stop()
		set(0, "too late")
		a.wait()
		note("stopped")
		if diff := cmp.Diff([]string{"10.25s wake [news]", "30.25s wake [blog docs faq]", "1m1s stopped"}, events); diff != "" {
			t.Error(diff)
		}
	})
}
