package notify

import (
	"context"
	"fmt"
	"math/bits"
	"sync"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/health"
)

// storeOutage counts the ticks in a row that this process could not finish. It is kept in memory and
// told without the outbox, because it is the store that is failing.
type storeOutage struct {
	mu    sync.Mutex
	ticks uint
	since time.Time
	told  bool
}

// StoreFailed notes a tick that the store did not let finish. One alone is often a blip, so the second
// is told. An undelivered message is sent again at the fourth, the eighth and so on. It leaves the
// error to the log, since that may name the store's account.
func (n *Notifier) StoreFailed(ctx context.Context) {
	o, now := &n.storeOutage, n.options.Clock.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ticks++; o.ticks == 1 {
		o.since = now
	}
	if n.options.URL == "" || o.told || o.ticks == 1 || bits.OnesCount(o.ticks) != 1 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, postLimit)
	defer cancel()
	_, err := n.post(ctx, []event{{Name: "store-failing", At: now, Lines: []string{fmt.Sprintf(
		"The function's store has been failing since %s. Waiting triggers do not start, and new ones may be refused. The function's log has the cause.",
		health.Dispatcher{Now: now}.Ago(o.since))}}}, now)
	o.told = err == nil
}

// storeRecovered ends the count after a tick that finished, and returns the news of that if there is any.
func (n *Notifier) storeRecovered(facts health.Facts) []event {
	o := &n.storeOutage
	o.mu.Lock()
	defer o.mu.Unlock()
	ticks := o.ticks
	if o.ticks, o.told = 0, false; ticks < 2 {
		return nil
	}
	return []event{{Name: "store-recovered", At: facts.Now, Lines: []string{fmt.Sprintf(
		"The function's store works again, after failing for %s. %s", budget.Human(n.options.Clock.Now().Sub(o.since)), describeWaiting(facts.Waiting))}}}
}
