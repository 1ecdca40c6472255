//go:build peers

package server_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"indexgate/internal/testkit/peers"
)

var update = flag.Bool("update", false, "write docs/dashboard.png")

// TestPicture takes the manual's picture of the dashboard, on a busy day.
func TestPicture(t *testing.T) {
	if !*update {
		t.Skip("with -update, this writes docs/dashboard.png")
	}
	r, folder := busyDay(t), t.TempDir()
	page := filepath.Join(folder, "dashboard.html")
	r.must(os.WriteFile(page, r.send("GET /", "", r.signIn(token)).want(200).Body.Bytes(), 0o600))
	args := []string{
		"--headless", "--hide-scrollbars", "--disable-gpu", "--disable-background-networking", "--user-data-dir=" + filepath.Join(folder, "profile"),
		"--window-size=1180,1620", "--force-device-scale-factor=1.5", "--screenshot=" + filepath.Join(peers.Root(), "docs", "dashboard.png"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	if output, err := exec.CommandContext(t.Context(), peers.Tool(t, "chromium"), append(args, page)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
