// Package clocktest keeps the machine's speed and date out of tests.
package clocktest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// Unhurried calls work where its deadlines pass only while it waits, and never because the machine is
// slow. A virtual clock does not do that, since a context goes by the real one. The work must use no
// network and no other context, and must not end the test. In a benchmark it is simply called.
func Unhurried(tb testing.TB, work func(context.Context)) {
	if t, ok := tb.(*testing.T); ok {
		synctest.Test(t, func(t *testing.T) { work(t.Context()) })
	} else {
		work(tb.Context())
	}
}

// Morning is a time for a service that a real process talks to. It is far from a refill, and ahead of
// the machine's clock, whenever the test runs.
func Morning() time.Time { return time.Now().UTC().Truncate(24 * time.Hour).Add(33 * time.Hour) }

// FromMorning returns a clock that begins at Morning and runs at the real one's pace.
func FromMorning() func() time.Time {
	ahead := time.Until(Morning())
	return func() time.Time { return time.Now().Add(ahead) }
}
