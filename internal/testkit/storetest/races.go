package storetest

import (
	"errors"
	"strconv"
	"sync"
	"testing"

	"indexgate/internal/store"

	"golang.org/x/sync/errgroup"
)

const racers = 16

func oneWinner(t *testing.T, s Subject) {
	stored := store.Item{Key: "service"}
	for range 4 { // The first round creates the item, and the others replace it.
		var (
			items   [racers]store.Item
			results [racers]error
			group   sync.WaitGroup
		)
		for i := range racers {
			group.Go(func() { items[i], results[i] = put(t.Context(), s, stored.Key, stored.Version, strconv.Itoa(i)) })
		}
		group.Wait()
		winners := 0
		for i, err := range results {
			if err != nil {
				wantError(t, "a loser's put", err, store.ErrConflict)
				continue
			}
			winners++
			stored = items[i]
		}
		if winners != 1 {
			t.Fatalf("%d writers won, want 1", winners)
		}
		wantStored(t, s, stored)
	}
}

func noLostUpdate(t *testing.T, s Subject) {
	const additions = 4
	keys := []string{"indexer/a", "indexer/b"}
	var group errgroup.Group
	for i := range racers {
		group.Go(func() error {
			for added := 0; added < additions; {
				old, err := s.Get(t.Context(), keys[i%len(keys)])
				if err != nil {
					return err
				}
				switch _, err := put(t.Context(), s, keys[i%len(keys)], old.Version, string(old.Data)+"+"); {
				case err == nil:
					added++
				case !errors.Is(err, store.ErrConflict):
					return err
				}
			}
			return nil
		})
	}
	wantError(t, "add", group.Wait(), nil)
	for _, key := range keys {
		item, err := s.Get(t.Context(), key)
		wantError(t, "get", err, nil)
		if want := racers / len(keys) * additions; len(item.Data) != want {
			t.Errorf("%s has %d additions, want %d", key, len(item.Data), want)
		}
	}
}

// lostReply catches a store that resends a write, since the second try would be a conflict.
func lostReply(t *testing.T, s Subject) {
	wantUnknown := func(action string, err error) {
		t.Helper()
		if err == nil || errors.Is(err, store.ErrConflict) {
			t.Fatalf("%s: got error %v, want one that leaves the outcome open", action, err)
		}
	}
	first := create(t, s, "service", "first")
	s.LoseReply()
	wantUnknown("put", errorOf(put(t.Context(), s, "service", first.Version, "second")))
	second, err := s.Get(t.Context(), "service")
	if err != nil || string(second.Data) != "second" || second.Version == first.Version {
		t.Fatalf("after the put, the store has %q (%v)", second, err)
	}

	s.LoseReply()
	wantUnknown("delete", s.Delete(t.Context(), second.Key, second.Version))
	wantStored(t, s, store.Item{Key: second.Key})
}
