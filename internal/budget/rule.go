package budget

import "time"

// Reason says why a decision went as it did. The values are public.
type Reason string

// The reasons for a decision.
const (
	OK             Reason = "ok"
	NoQuota        Reason = "no-quota"
	Low            Reason = "low-budget"
	QuotaExhausted Reason = "quota-exhausted"
	ExceedsQuota   Reason = "exceeds-quota"
	Unknown        Reason = "unknown"
)

// DefaultReserve is the part of the quota that ordinary runs may not use, unless the user sets another.
var DefaultReserve = Amount{Share: 0.10}

// Claim is the runtime that a budget must cover for a request to be allowed.
type Claim struct {
	Committed time.Duration // what runs in flight are still expected to use in this window
	Estimated time.Duration // the cost of the runs asked for
	Reserve   time.Duration // what must remain after them
}

// Decision is the rule's answer. A refusal is a result, not an error.
type Decision struct {
	Allowed bool
	Reason  Reason
	Budget  Budget
	Claim
	// Days is how many full days an ExceedsQuota claim needs; zero if the reserve takes the whole quota.
	Days int
}

// Decide applies the rule:
//
//	remaining > 0  and  remaining - committed - estimated >= reserve
func Decide(b Budget, c Claim) Decision {
	d := Decision{Budget: b, Claim: c}
	daily := b.Quota - c.Reserve
	switch {
	case !b.Limited:
		d.Allowed, d.Reason = true, NoQuota
	case b.Remaining > 0 && b.Remaining-c.Committed-c.Estimated >= c.Reserve:
		d.Allowed, d.Reason = true, OK
	case c.Estimated > daily && !b.UsedUnknown: // without the used figure the quota is only a lower bound
		d.Reason = ExceedsQuota
		if daily > 0 {
			d.Days = int((c.Estimated + daily - 1) / daily)
		}
	case b.Exhausted:
		d.Reason = QuotaExhausted
	default:
		d.Reason = Low
	}
	return d
}

// NeedsRefill reports whether the claim stays refused even if the runs in flight cost nothing more.
func (d Decision) NeedsRefill() bool {
	return !Decide(d.Budget, Claim{Estimated: d.Estimated, Reserve: d.Reserve}).Allowed
}
