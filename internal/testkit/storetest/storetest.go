// Package storetest holds every [store.Store] to the same contract.
package storetest

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"indexgate/internal/store"
)

// Subject is an empty store under test.
type Subject struct {
	store.Store
	// LoseReply makes the next write take effect as usual, and its reply go missing.
	LoseReply func()
}

// Run runs the suite. It calls open once for each case.
func Run(t *testing.T, open func(*testing.T) Subject) {
	t.Helper()
	for name, check := range map[string]func(*testing.T, Subject){
		"an absent item has no version":          absentItem,
		"data comes back as it was stored":       dataSurvives,
		"data is not shared with the caller":     dataIsCopied,
		"a put needs the stored version":         conditionalPut,
		"a delete needs the stored version":      conditionalDelete,
		"a list has its prefix, in order":        listByPrefix,
		"a list stops at an error":               listStops,
		"a list of several megabytes is whole":   longList,
		"a cancelled call changes nothing":       cancelled,
		"one of the racing writers wins":         oneWinner,
		"racing writers lose no update":          noLostUpdate,
		"a lost reply is not taken for conflict": lostReply,
		"a trigger outlives a lost reply, once":  triggerAppliesOnce,
	} {
		t.Run(name, func(t *testing.T) { check(t, open(t)) })
	}
}

// InProcess makes a subject of a store that has no network on which to lose a reply.
func InProcess(inner store.Store) Subject {
	s := &lossy{Store: inner}
	return Subject{Store: s, LoseReply: func() { s.armed.Store(true) }}
}

type lossy struct {
	store.Store
	armed atomic.Bool
}

func (l *lossy) Put(ctx context.Context, item store.Item) (version string, err error) {
	version, err = l.Store.Put(ctx, item)
	return version, l.reply(err)
}

func (l *lossy) Delete(ctx context.Context, key, version string) error {
	return l.reply(l.Store.Delete(ctx, key, version))
}

func (l *lossy) reply(err error) error {
	if l.armed.Swap(false) {
		return errors.New("the reply was lost")
	}
	return err
}

// put writes data in place of a version, and returns the item that this makes.
func put(ctx context.Context, s Subject, key, replaces, data string) (item store.Item, err error) {
	item = store.Item{Key: key, Version: replaces, Data: []byte(data)}
	item.Version, err = s.Put(ctx, item)
	return item, err
}

func errorOf(_ store.Item, err error) error { return err }

func create(t *testing.T, s Subject, key, data string) store.Item {
	t.Helper()
	item, err := put(t.Context(), s, key, "", data)
	wantError(t, "create "+key, err, nil)
	return item
}

func wantError(t *testing.T, action string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got error %v, want %v", action, got, want)
	}
}

func wantStored(t *testing.T, s Subject, want store.Item) {
	t.Helper()
	got, err := s.Get(t.Context(), want.Key)
	wantError(t, "get "+want.Key, err, nil)
	if got.Version != want.Version || string(got.Data) != string(want.Data) || want.Version != "" && got.Key != want.Key {
		t.Fatalf("the store has %q, want %q", got, want)
	}
}
