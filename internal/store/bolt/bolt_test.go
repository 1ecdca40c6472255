package bolt

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"indexgate/internal/store"
	"indexgate/internal/testkit/storetest"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "new folder", "indexgate.db") }

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Subject { return storetest.InProcess(open(t, newPath(t))) })
}

func TestAWriteIsInTheFileWhenItReturns(t *testing.T) {
	path := newPath(t)
	version, err := open(t, path).Put(t.Context(), store.Item{Key: "service", Data: []byte("kept")})
	if err != nil {
		t.Fatal(err)
	}
	// A copy of the open file is what a killed process leaves.
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(filepath.Dir(path))); err != nil {
		t.Fatal(err)
	}
	item, err := open(t, filepath.Join(copied, filepath.Base(path))).Get(t.Context(), "service")
	if err != nil || item.Version != version || string(item.Data) != "kept" {
		t.Errorf("got %q, %v", item, err)
	}
}

func TestAFileInUseIsRefused(t *testing.T) {
	path := newPath(t)
	open(t, path)
	synctest.Test(t, func(t *testing.T) {
		if _, err := Open(path); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want ErrInUse and the path", err)
		}
	})
}

func TestAnotherKindOfFileIsLeftAlone(t *testing.T) {
	path, notes := filepath.Join(t.TempDir(), "notes.txt"), strings.Repeat("not a database\n", 1000)
	if err := os.WriteFile(path, []byte(notes), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want an error with the path", err)
	}
	if after, err := os.ReadFile(path); err != nil || string(after) != notes {
		t.Errorf("the file has changed, or cannot be read: %v", err)
	}
}

func TestWaitingWritersShareOneCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, newPath(t))
		commits := func() (id int) {
			_ = s.db.View(func(tx *bbolt.Tx) error { id = tx.ID(); return nil })
			return id
		}
		before := commits()
		s.turn <- struct{}{} // A commit is in progress.
		var writers errgroup.Group
		for i := range 16 {
			writers.Go(func() error {
				_, err := s.Put(t.Context(), store.Item{Key: strconv.Itoa(i)})
				return err
			})
		}
		synctest.Wait()
		<-s.turn
		if err := writers.Wait(); err != nil || commits() != before+1 {
			t.Errorf("16 writers took %d commits, want 1; error: %v", commits()-before, err)
		}
	})
}

func TestAFailedCommitIsNoConflict(t *testing.T) {
	s := open(t, newPath(t))
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Put(t.Context(), store.Item{Key: "service"}); err == nil || errors.Is(err, store.ErrConflict) {
		t.Errorf("got %v, want the file's error", err)
	}
}
