package auth

import (
	"context"
	"maps"
	"slices"
	"time"

	"indexgate/internal/store"
)

// maxSignOuts bounds the stored list of sessions that were ended early.
const maxSignOuts = 1000

// signOuts is the sessions that were ended before their time. It is in the store, so that a copy of
// such a cookie opens nothing on any replica.
type signOuts struct {
	store.Header
	// Sessions maps their ids to when they expire.
	Sessions map[string]int64 `json:"sessions"`
	// Through ends every session that expires by then. It stands in for those that the list has lost.
	Through int64 `json:"through,omitempty"`
}

// Clone implements store.Document.
func (o *signOuts) Clone() *signOuts {
	clone := *o
	clone.Sessions = map[string]int64{}
	maps.Copy(clone.Sessions, o.Sessions)
	return &clone
}

func (o *signOuts) has(s session) bool { return s.expires <= o.Through || o.Sessions[s.id] != 0 }

func (o *signOuts) add(s session, now time.Time) {
	if len(o.Sessions) >= maxSignOuts {
		o.Through = max(o.Through, slices.Min(slices.Collect(maps.Values(o.Sessions))))
	}
	o.Sessions[s.id] = s.expires
	maps.DeleteFunc(o.Sessions, func(_ string, expires int64) bool { return expires <= max(now.Unix(), o.Through) })
}

// updateSignOuts replaces a damaged list with one that ends every session so far.
func (g *Guard) updateSignOuts(ctx context.Context, change func(*signOuts)) (*signOuts, error) {
	var through int64
	apply := func(o *signOuts) error {
		o.Through = max(o.Through, through)
		change(o)
		return nil
	}
	ended, err := g.signOuts.Update(ctx, "", apply)
	if g.signOuts.Discard(ctx, err) {
		through = g.clock.Now().Add(sessionLife).Unix()
		return g.signOuts.Update(ctx, "", apply)
	}
	return ended, err
}
