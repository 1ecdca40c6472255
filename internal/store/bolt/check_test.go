package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"indexgate/internal/store"
)

const itemsInFile = 30

// wholeFile returns a data file with branch pages, overflow pages and free pages.
func wholeFile(t *testing.T) []byte {
	t.Helper()
	path := newPath(t)
	s := open(t, path)
	for i := range itemsInFile {
		item := store.Item{Key: fmt.Sprintf("indexer/%02d", i), Data: bytes.Repeat([]byte("x"), 100+i*i*6)}
		if _, err := s.Put(t.Context(), item); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// openDamaged returns the error of Open, which must name the damage and leave the file alone.
// A file that does open must be usable, and the number of its items is returned.
func openDamaged(t *testing.T, dir string, file []byte) (items int, refusal error) {
	t.Helper()
	path := filepath.Join(dir, "damaged.db")
	_ = os.Remove(path) // A new file is free of the last one's lock.
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	s, refusal := Open(path)
	if refusal != nil {
		if after, _ := os.ReadFile(path); !errors.Is(refusal, ErrDamaged) || !bytes.Equal(after, file) {
			t.Fatalf("got %v, want ErrDamaged and an unchanged file", refusal)
		}
		return 0, refusal
	}
	defer s.Close()
	if err := s.List(t.Context(), "", func(store.Item) error { items++; return nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Put(t.Context(), store.Item{Key: "indexer/15-new"}); err != nil {
		t.Fatal(err)
	}
	return items, nil
}

func TestATruncatedFileIsRefusedOrWhole(t *testing.T) {
	file, dir, refused := wholeFile(t), t.TempDir(), 0
	lengths := []int{1, 16, 100}
	for page := 4096; page < len(file); page += 4096 {
		lengths = append(lengths, page-1, page, page+20)
	}
	for _, length := range lengths {
		switch items, err := openDamaged(t, dir, file[:length]); {
		case err == nil && items != itemsInFile: // Only unused space was cut off.
			t.Errorf("cut to %d bytes, it opened with %d of %d items", length, items, itemsInFile)
		case err != nil && !strings.Contains(err.Error(), "truncated"):
			t.Errorf("cut to %d bytes: %v", length, err)
		case err != nil:
			refused++
		}
	}
	if refused == 0 {
		t.Error("no length was refused")
	}
}

func TestACorruptPageNeverCrashes(t *testing.T) {
	file, dir, refused := wholeFile(t), t.TempDir(), 0
	random := rand.NewChaCha8([32]byte{1})
	for page := 0; page < len(bytes.TrimRight(file, "\x00")); page += 4096 {
		// The whole page, then its count of entries, its length and its first entry.
		for _, span := range [][2]int{{0, 4096}, {10, 12}, {12, 16}, {16, 32}} {
			corrupt := bytes.Clone(file)
			_, _ = random.Read(corrupt[page+span[0] : page+span[1]])
			if _, err := openDamaged(t, dir, corrupt); err != nil {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no corruption was refused")
	}
}

func TestAnItemWithNoVersionCanBeDeleted(t *testing.T) {
	s := open(t, newPath(t))
	if err := s.db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(bucket).Put([]byte("service"), []byte("\x00\x00")) }); err != nil {
		t.Fatal(err)
	}
	item, err := s.Get(t.Context(), "service")
	if err != nil || item.Version == "" {
		t.Fatalf("got %q and %v, want an item that is present", item, err)
	}
	if err := s.Delete(t.Context(), item.Key, item.Version); err != nil {
		t.Error(err)
	}
}
