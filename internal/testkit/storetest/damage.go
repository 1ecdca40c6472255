package storetest

import (
	"errors"
	"testing"

	"indexgate/internal/clock"
	"indexgate/internal/store"
)

// DamagedKey is where [ClearsDamage] expects an item that something else has written.
const DamagedKey = "indexer/damaged"

type document struct{ store.Header }

func (d *document) Clone() *document { return new(*d) }

// ClearsDamage checks that the item at DamagedKey hides no other, is reported, and can be deleted.
func ClearsDamage(t *testing.T, s store.Store) {
	t.Helper()
	ctx := t.Context()
	documents := store.NewCollection[document](store.Backend{Store: s, Clock: clock.Real{}, Random: func() uint64 { return 1 }}, "indexer/")
	_, err := documents.Update(ctx, "whole", func(*document) error { return nil })
	wantError(t, "store a whole item", err, nil)

	whole, unreadable, err := documents.List(ctx)
	if err != nil || len(whole) != 1 || len(unreadable) != 1 || unreadable[0].Key != DamagedKey {
		t.Fatalf("the list has %d whole items, the unreadable %v and error %v", len(whole), unreadable, err)
	}
	damaged := unreadable[0]
	_, err = documents.Get(ctx, damaged.Name)
	if _, reported := errors.AsType[*store.UnreadableError](err); !reported {
		t.Errorf("get: got error %v, want the damage reported", err)
	}
	wantError(t, "delete a whole item by the damaged one's version", documents.Remove(ctx, "whole", damaged.Version), store.ErrConflict)
	wantError(t, "delete the damaged item", documents.Remove(ctx, damaged.Name, damaged.Version), nil)
	wantError(t, "delete it again", documents.Remove(ctx, damaged.Name, damaged.Version), store.ErrConflict)
	wantStored(t, Subject{Store: s}, store.Item{Key: DamagedKey})
}
