package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASummaryStaysWithinGitHubsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary")
	if err := (Runner{getenv: func(string) string { return path }}).AddSummary(strings.Repeat("| row |\n", 200_000)); err != nil {
		t.Fatal(err)
	}
	if written, _ := os.ReadFile(path); len(written) > 1<<20 || !strings.Contains(string(written), "| row |\n\nThe rest") {
		t.Errorf("wrote %d bytes", len(written))
	}
}
