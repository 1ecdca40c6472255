// Package samples gives tests the bodies that Azure, AWS and GitHub send.
//
// There are two sets, with the same file names. Our own set, in testdata, is written for these tests and is
// always there. It keeps what makes real bodies hard to read: nulls, negative figures, dates in the year one,
// impossible dates, repeated ids and base64. The other set holds recordings, which are not ours to distribute.
// It is used too if it is in ../shared/samples, beside the checkout.
package samples

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Set is one folder of samples.
type Set struct {
	dir      string
	recorded bool
}

// Each runs test as a subtest on our own set, and again on the recorded set if that is present.
func Each(t *testing.T, test func(*testing.T, Set)) {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	here := filepath.Dir(file)
	t.Run("own", func(t *testing.T) { test(t, Set{dir: filepath.Join(here, "testdata")}) })

	recorded := Set{dir: filepath.Join(here, "..", "..", "..", "..", "shared", "samples"), recorded: true}
	if _, err := os.Stat(recorded.dir); err == nil {
		t.Run("recorded", func(t *testing.T) { test(t, recorded) })
	}
}

// Read returns a sample such as "azure/stats-quota.json". It fails the test if the set has no such file.
func (s Set) Read(t testing.TB, name string) []byte {
	t.Helper()
	body, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// Pick returns the value that belongs to the set, where the two sets differ in a name, a text or a figure.
func Pick[T any](s Set, own, recorded T) T {
	if s.recorded {
		return recorded
	}
	return own
}
