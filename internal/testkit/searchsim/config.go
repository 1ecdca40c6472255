package searchsim

import (
	"cmp"
	"context"
	"time"
)

const (
	// Endpoint is an address for in-process clients. The service answers on any host.
	Endpoint = "https://sim.search.example"
	// TimeLimit is the longest that a run lasts on a tier with a quota.
	TimeLimit = 2 * time.Hour
	// LookBack is Azure's Config.LookBack, from "Documents processed multiple times" in Microsoft's
	// guide to troubleshooting indexers.
	LookBack = 30 * time.Second
	// StopDelay is how long runs in flight go on once the budget is spent.
	StopDelay = 5 * time.Minute
	// Immediately is the Config.StartDelay of a service whose runs begin with their POST.
	Immediately time.Duration = -1
	// DailyQuotaMessage is the default text of a quota failure. Azure's own is not public.
	DailyQuotaMessage = "The daily cumulative indexer runtime quota for this service has been exhausted. It resets at 00:00 UTC."

	day = 24 * time.Hour
)

// Config describes a service. The zero value has a 24-hour quota, reports it
// exactly, runs on the real clock and asks for no credentials.
type Config struct {
	// Now is the service's clock. A step backwards is ignored. Default: time.Now.
	Now func() time.Time
	// Latency passes before each request takes effect.
	Latency time.Duration
	// Sleep waits out Latency. Default: a timer, which also suits testing/synctest.
	Sleep func(context.Context, time.Duration) error

	// APIKey is the admin key. With no APIKey, QueryKey or Bearer, anyone is let in.
	APIKey string
	// QueryKey is known to the service, and gets 403.
	QueryKey string
	// Bearer judges a token. Nil is a service that accepts keys only.
	Bearer func(token string) Access

	// Quota is the runtime allowed in a window. Default: 24 hours.
	Quota time.Duration
	// NoQuota is a tier without one: remainingSeconds is null.
	NoQuota bool
	// RemainingOmitted states the quota among the limits, and leaves remainingSeconds null all the same.
	RemainingOmitted bool
	// TimeLimit is the longest that a run lasts. Default: the constant. A dedicated tier allows 24 hours.
	TimeLimit time.Duration
	// LookBack makes a run repeat the changes that arrived less than this long before the previous run
	// began. Zero repeats none, as may be so for SQL's integrated change tracking.
	LookBack time.Duration
	// BlobTrackingStates gives tracking states a blob indexer's shape, whose timestamps move with every run.
	BlobTrackingStates bool
	// UsedOmitsInFlight reports a run's time only once it has ended.
	UsedOmitsInFlight bool
	// UsedLag reports the budget as it stood this long ago, but never as before the refill.
	UsedLag time.Duration
	// UsedMinusOne reports usedSeconds as -1. It leaves remainingSeconds alone.
	UsedMinusOne bool
	// NegativeRemaining lets remainingSeconds go below zero.
	NegativeRemaining bool
	// RefillDelay is how long after 00:00 UTC the refill comes. The old window shows until then.
	RefillDelay time.Duration
	// WindowTurnsBeforeRefill shows the new window, with the old figures, during RefillDelay.
	WindowTurnsBeforeRefill bool
	// CutShowsSuccess gives a run that the quota stopped the status success, not transientFailure.
	CutShowsSuccess bool
	// QuotaMessage is the error of a run that the quota refused or stopped. Default: DailyQuotaMessage.
	QuotaMessage string

	// StartDelay lasts from a POST until its run begins. Default: 4 seconds. See Immediately.
	StartDelay time.Duration
	// ShowDelay lasts from a run's beginning until the status shows it.
	ShowDelay time.Duration
	// SecondPost is what becomes of a POST while an accepted run does not show yet.
	SecondPost SecondPost
	// MaxConcurrent limits the runs in flight; others queue unseen. Default: no limit.
	MaxConcurrent int
	// InProgressOnlyInLastResult keeps a run in flight out of executionHistory.
	InProgressOnlyInLastResult bool
	// DisabledAcceptsPost answers 202 for a disabled indexer, and runs nothing. Default: 400.
	DisabledAcceptsPost bool

	// PutStartsRun starts a run of an enabled indexer after each PUT.
	PutStartsRun bool
	// PutLosesSecrets stores a hidden secret as it was sent back, in place of the real one.
	PutLosesSecrets bool
	// Secrets is how secrets in definitions are shown.
	Secrets Redaction

	// ThrottleStats answers 429 to a fifth servicestats request within a second.
	ThrottleStats bool
	// PageSize is the length of a page when the request names none. Default: 50.
	PageSize int
	// MaxPageSize caps the pageSize of a request. Default: 1,000.
	MaxPageSize int
	// PagesOverlap repeats the last item of each page at the top of the next.
	PagesOverlap bool
}

// Access is the verdict on a bearer token.
type Access int

// The verdicts on a token.
const (
	TokenInvalid   Access = iota // 401
	TokenLacksRole               // 403
	TokenAllowed
)

// SecondPost is a reading of what Azure does with a POST that follows another closely.
type SecondPost int

// The readings of a second POST.
const (
	SecondPostRefused   SecondPost = iota // 409
	SecondPostMerged                      // 202, and no further run
	SecondPostRunsAgain                   // 202, and one more run after the first
)

// Redaction is a way to show a secret.
type Redaction int

// The ways to show a secret. A data source's connection string is null in all of them.
const (
	SecretsRedacted  Redaction = iota // "<redacted>"
	SecretsEncrypted                  // "<encrypted>"
	SecretsNull
	SecretsShown
)

func (c Config) withDefaults() Config {
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Sleep == nil {
		c.Sleep = sleep
	}
	c.Quota = cmp.Or(c.Quota, day)
	c.TimeLimit = cmp.Or(c.TimeLimit, TimeLimit)
	c.QuotaMessage = cmp.Or(c.QuotaMessage, DailyQuotaMessage)
	c.StartDelay = max(0, cmp.Or(c.StartDelay, 4*time.Second))
	c.PageSize = cmp.Or(c.PageSize, 50)
	c.MaxPageSize = cmp.Or(c.MaxPageSize, 1000)
	return c
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
