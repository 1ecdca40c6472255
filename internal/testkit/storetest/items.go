package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"indexgate/internal/store"
)

func absentItem(t *testing.T, s Subject) {
	create(t, s, "indexer/docs-2", "other")
	wantStored(t, s, store.Item{Key: "indexer/docs"})
}

func dataSurvives(t *testing.T, s Subject) {
	for key, data := range map[string]string{
		"service":            `{"paused":true}`,
		"indexer/empty":      "",
		"indexer/binary":     "\x00\xff\x00\n",
		"indexer/Ünï 'code'": "größer",
		"routes":             strings.Repeat("r", 300<<10),
	} {
		wantStored(t, s, create(t, s, key, data))
	}
}

func dataIsCopied(t *testing.T, s Subject) {
	item := create(t, s, "service", "kept")
	clear(item.Data)
	read, err := s.Get(t.Context(), item.Key)
	wantError(t, "get", err, nil)
	clear(read.Data)
	item.Data = []byte("kept")
	wantStored(t, s, item)
}

func conditionalPut(t *testing.T, s Subject) {
	ctx, foreign := t.Context(), create(t, s, "routes", "other").Version
	wantError(t, "replace an absent item", errorOf(put(ctx, s, "service", foreign, "second")), store.ErrConflict)
	first := create(t, s, "service", "first")
	wantError(t, "create it again", errorOf(put(ctx, s, "service", "", "second")), store.ErrConflict)
	wantError(t, "replace another version", errorOf(put(ctx, s, "service", foreign, "second")), store.ErrConflict)
	wantStored(t, s, first)

	second, err := put(ctx, s, "service", first.Version, "second")
	wantError(t, "replace the stored version", err, nil)
	wantError(t, "replace the old version", errorOf(put(ctx, s, "service", first.Version, "late")), store.ErrConflict)
	wantStored(t, s, second)
}

func conditionalDelete(t *testing.T, s Subject) {
	ctx, item := t.Context(), create(t, s, "indexer/docs", "first")
	wantError(t, "delete another version", s.Delete(ctx, item.Key, create(t, s, "routes", "other").Version), store.ErrConflict)
	wantError(t, "delete with no version", s.Delete(ctx, item.Key, ""), store.ErrConflict)
	wantStored(t, s, item)

	wantError(t, "delete the stored version", s.Delete(ctx, item.Key, item.Version), nil)
	wantStored(t, s, store.Item{Key: item.Key})
	wantError(t, "delete it again", s.Delete(ctx, item.Key, item.Version), store.ErrConflict)
	wantError(t, "replace what was deleted", errorOf(put(ctx, s, item.Key, item.Version, "late")), store.ErrConflict)
	wantStored(t, s, create(t, s, item.Key, "second"))
}

func listByPrefix(t *testing.T, s Subject) {
	wantList(t, s, "", nil)
	var items []store.Item
	for _, key := range []string{"service", "routes", "indexers", "indexer/b", "indexer/a-1", "indexer/a", "indexer/B", "index"} {
		items = slices.Insert(items, 0, create(t, s, key, "data of "+key))
	}
	wantList(t, s, "", items)
	wantList(t, s, "indexer/", items[1:5])
	wantList(t, s, "service", items[7:])
	wantList(t, s, "nothing", nil)
}

func listStops(t *testing.T, s Subject) {
	create(t, s, "a", "")
	create(t, s, "b", "")
	enough, visits := errors.New("enough"), 0
	err := s.List(t.Context(), "", func(store.Item) error {
		visits++
		return enough
	})
	wantError(t, "list", err, enough)
	if visits != 1 {
		t.Errorf("%d items were visited, want 1", visits)
	}
}

func longList(t *testing.T, s Subject) {
	var items []store.Item
	for i := range 40 {
		items = append(items, create(t, s, fmt.Sprintf("indexer/%02d", i), strings.Repeat("x", 64<<10)))
	}
	wantList(t, s, "indexer/", items)
}

func cancelled(t *testing.T, s Subject) {
	item := create(t, s, "service", "kept")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Get(ctx, item.Key)
	wantError(t, "get", err, context.Canceled)
	wantError(t, "put", errorOf(put(ctx, s, item.Key, item.Version, "changed")), context.Canceled)
	wantError(t, "delete", s.Delete(ctx, item.Key, item.Version), context.Canceled)
	wantError(t, "list", s.List(ctx, "", func(store.Item) error { return nil }), context.Canceled)
	wantStored(t, s, item)
}

func wantList(t *testing.T, s Subject, prefix string, want []store.Item) {
	t.Helper()
	err := s.List(t.Context(), prefix, func(got store.Item) error {
		if len(want) == 0 || got.Key != want[0].Key || got.Version != want[0].Version || !slices.Equal(got.Data, want[0].Data) {
			return fmt.Errorf("%q is unexpected, out of order or altered", got.Key)
		}
		want = want[1:]
		return nil
	})
	wantError(t, "list "+prefix, err, nil)
	if len(want) > 0 {
		t.Fatalf("list %s: it ended before %q", prefix, want[0].Key)
	}
}
