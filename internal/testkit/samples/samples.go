// Package samples gives tests the recorded bodies in ../shared/samples, beside the checkout.
package samples

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Read returns a sample such as "azure/stats-quota.json". It skips the test if the folder is absent.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", "samples")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no recorded samples beside the checkout")
	}
	body, err := os.ReadFile(filepath.Join(dir, name)) //nolint:gosec // Tests name the file.
	if err != nil {
		t.Fatal(err)
	}
	return body
}
