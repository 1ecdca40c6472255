package state

import (
	"context"
	"fmt"

	"indexgate/internal/rules"
	"indexgate/internal/store"
)

// storedRules is the rules, in an item of their own because they can be large. The service's record
// names their version, so that they are read only when they have changed.
type storedRules struct {
	store.Header
	Revision string                  `json:"revision"`
	Rules    store.Packed[rules.Set] `json:"rules"`
}

// Clone implements store.Document.
func (r *storedRules) Clone() *storedRules { return new(*r) }

// Rules returns the rules that are in force for the given state of the service.
func (db *DB) Rules(ctx context.Context, s *Service) (rules.Set, error) {
	if cached := db.rules.Cached(""); cached != nil && cached.Revision == s.RulesRevision {
		return cached.Rules.Value, nil
	} else if s.RulesRevision == "" {
		return rules.Set{}, nil
	}
	stored, err := db.rules.Get(ctx, "")
	if _, damaged := store.Damaged(err); damaged {
		return rules.Set{}, fmt.Errorf("%w; replace it with \"indexgate rules apply FILE\"", err)
	} else if err != nil {
		return rules.Set{}, err
	}
	return stored.Rules.Value, nil
}

// SetRules puts rules in force, and returns those that they replace.
func (db *DB) SetRules(ctx context.Context, set rules.Set) (before rules.Set, err error) {
	if _, err := db.Service(ctx); err != nil {
		return before, err
	}
	revision := store.Token(db.Random())
	replace := func(r *storedRules) error {
		before, r.Rules.Value, r.Revision = r.Rules.Value, set, revision
		return nil
	}
	if _, err = db.rules.Update(ctx, "", replace); db.rules.Discard(ctx, err) {
		_, err = db.rules.Update(ctx, "", replace)
	}
	if err != nil {
		return before, err
	}
	// The revision is read again within the write, so that of two racing calls the later rules are named.
	_, err = db.UpdateService(ctx, func(s *Service) error {
		latest, err := db.rules.Get(ctx, "")
		if err == nil {
			s.RulesRevision = latest.Revision
		}
		return err
	})
	return before, err
}
