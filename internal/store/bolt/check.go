package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrDamaged means that the data file is truncated or corrupt, or is some other kind of file. It is left as it is.
var ErrDamaged = errors.New("it is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s. Restore a backup, or move the file away to start with an empty queue",
		ErrDamaged, fmt.Sprintf(format, args...))
}

// openChecked opens the file once it has proved whole. bbolt trusts the pages that it maps into
// memory, so damage shows as a panic or a memory fault, which is turned into an error here.
func openChecked(path string) (db *bbolt.DB, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			db, err = nil, damaged("a page cannot be read (%.200v)", fmt.Sprint(cause))
		}
	}()
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if err := check(path, info.Size()); err != nil {
			return nil, err
		}
	}
	return bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait, FreelistType: bbolt.FreelistMapType})
}

// check opens the file twice, because the second way reads a page that a truncated file may lack.
func check(path string, size int64) error {
	err := inspect(path, bbolt.Options{}, func(tx *bbolt.Tx) error {
		if size < tx.Size() {
			return damaged("it is truncated, and has %d of its %d bytes", size, tx.Size())
		}
		return tx.ForEach(func(_ []byte, items *bbolt.Bucket) error { return readItems(items) })
	})
	if err != nil {
		return err
	}
	return inspect(path, bbolt.Options{PreLoadFreelist: true}, checkPages)
}

func inspect(path string, options bbolt.Options, look func(*bbolt.Tx) error) error {
	options.ReadOnly, options.Timeout = true, lockWait
	db, err := bbolt.Open(path, 0o600, &options)
	_, fileError := errors.AsType[*fs.PathError](err)
	_, systemError := errors.AsType[syscall.Errno](err)
	switch {
	case fileError, systemError, errors.Is(err, bolterrors.ErrTimeout):
		return err
	case err != nil:
		return damaged("its header cannot be read, so it is truncated or is not a data file (%v)", err)
	}
	defer db.Close()
	return db.View(look)
}

// readItems touches every byte that a read can reach, both in order and by key.
func readItems(items *bbolt.Bucket) error {
	if items == nil {
		return damaged("its list of items is missing")
	}
	return items.ForEach(func(key, value []byte) error {
		crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
		if found, _ := items.Cursor().Seek(key); !bytes.Equal(found, key) {
			return damaged("the item %.80q is out of place", key)
		}
		return nil
	})
}

// checkPages finds what would break a write: a page that is used twice, or is both used and free.
// bbolt's own check trusts the length of each page, so the lengths come first.
func checkPages(tx *bbolt.Tx) error {
	pages := int(tx.Size()) / tx.DB().Info().PageSize
	for id := 0; id < pages; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type != "free" {
			if id += page.OverflowCount; id >= pages {
				return damaged("page %d runs past the end of the file", page.ID)
			}
		}
	}
	var first error
	for problem := range tx.Check() {
		if first == nil {
			first = damaged("%.200v", problem.Error())
		}
	}
	return first
}
