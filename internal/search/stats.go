package search

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"indexgate/internal/budget"
)

// There are statsSlots rate limiters, used in rotation, and each allows one request per statsInterval. So three
// requests can go at once, and no second has more than three. The service's limit is four.
const (
	statsSlots    = 3
	statsInterval = 1050 * time.Millisecond
)

// ErrNoRuntime means that the statistics hold no budget, which says nothing about whether a quota applies.
var ErrNoRuntime = errors.New("the reply has no indexersRuntime")

// Stats is one reading of the service.
type Stats struct {
	Budget budget.Budget
	// Indexers is how many indexers the service has, or -1 if it does not say.
	Indexers int
}

// Stats reads the budget. Calls are delayed as needed to stay under the service's rate limit.
func (c *Client) Stats(ctx context.Context) (Stats, error) {
	req := c.newRequest("read the budget", http.MethodGet, "servicestats")
	req.throttle = c.waitForStatsLimit
	body, r, err := c.fetch[statsBody](ctx, req)
	if err != nil {
		return Stats{}, err
	}
	if body.IndexersRuntime == nil {
		return Stats{}, r.failure(c.noRuntime())
	}
	stats := Stats{Budget: body.IndexersRuntime.budget(r.at, body.Limits.MaxCumulativeIndexerRuntimeSeconds), Indexers: -1}
	if stated := (budget.Figures{Quota: body.Limits.MaxCumulativeIndexerRuntimeSeconds}); stated.StatesQuota() && !stats.Budget.Limited {
		return Stats{}, r.failure(errors.New("the service states a quota, but gives neither the used nor the remaining seconds"))
	}
	if count := body.Counters.IndexersCount.Usage; count != nil && *count >= 0 {
		stats.Indexers = *count
	}
	return stats, nil
}

func (c *Client) noRuntime() error {
	advice := "use " + DefaultAPIVersion
	if c.version == DefaultAPIVersion {
		advice = "try a newer one"
	}
	return fmt.Errorf("%w, most likely because api-version %s omits it on this service: %s", ErrNoRuntime, c.version, advice)
}

// StatsWouldWait reports whether a call of Stats now would be delayed by the rate limit.
func (c *Client) StatsWouldWait() bool {
	return c.statsLimiters[c.statsCalls.Load()%statsSlots].TokensAt(c.clock.Now()) < 1
}

func (c *Client) waitForStatsLimit(ctx context.Context) error {
	now := c.clock.Now()
	turn := c.statsLimiters[(c.statsCalls.Add(1)-1)%statsSlots].ReserveN(now, 1)
	wait := turn.DelayFrom(now)
	if wait == 0 {
		return nil
	}
	err := c.clock.Sleep(ctx, wait)
	if err != nil {
		turn.CancelAt(c.clock.Now())
	}
	return err
}

type statsBody struct {
	Counters struct {
		IndexersCount struct{ Usage *int }
	}
	IndexersRuntime *runtimeBody
	Limits          struct{ MaxCumulativeIndexerRuntimeSeconds *float64 }
}

type runtimeBody struct {
	UsedSeconds, RemainingSeconds *float64
	BeginningTime, EndingTime     time.Time
}

func (b runtimeBody) budget(at time.Time, quota *float64) budget.Budget {
	return budget.New(at, budget.Figures{
		Used:      b.UsedSeconds,
		Remaining: b.RemainingSeconds,
		Quota:     quota,
		Start:     b.BeginningTime,
		End:       b.EndingTime,
	})
}
