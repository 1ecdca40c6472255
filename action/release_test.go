//go:build peers

package main_test

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// copyOfProject is a new repository with one commit: the work tree as it stands.
func copyOfProject(t *testing.T) *checkout {
	t.Helper()
	project := &checkout{t: t, dir: peers.Root()}
	c := &checkout{t: t, dir: t.TempDir(), cache: t.TempDir()}
	for name := range strings.SplitSeq(project.output("git", "ls-files", "--cached", "--others", "--exclude-standard"), "\n") {
		if data, err := os.ReadFile(filepath.Join(project.dir, name)); err == nil { // else deleted, and not yet committed
			c.write(name, string(data))
		}
	}
	c.output("git", "init", "--initial-branch=main")
	c.output("git", "config", "user.name", "test")
	c.output("git", "config", "user.email", "test@example.com")
	c.output("git", "config", "commit.gpgsign", "false")
	c.output("git", "config", "maintenance.auto", "false") // It would write in the background, while the folder is removed.
	c.output("git", "remote", "add", "origin", c.dir)
	c.commit()
	return c
}

func (c *checkout) commit() {
	c.output("git", "add", "--all")
	c.output("git", "commit", "--message=A change")
}

func TestReleaseFromTheScriptToARunnerWithNoGo(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(peers.Tool(t, "goreleaser"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	c := copyOfProject(t)
	c.output("goreleaser", "check")

	platform := runtime.GOOS + "_" + runtime.GOARCH
	config := readFile(t, filepath.Join(c.dir, ".goreleaser.yaml"))
	c.write(".goreleaser.yaml", regexp.MustCompile(`targets: .*`).ReplaceAllString(config, "targets: ["+platform+"]"))
	c.commit()
	assets := filepath.Join(c.dir, "dist", "assets")
	server := httptest.NewServer(http.FileServer(http.Dir(assets)))
	defer server.Close()
	c.output("bash", "scripts/release", "v1.2.3", server.URL)

	t.Run("the tag alone has the pins", func(t *testing.T) {
		if changed := c.output("git", "diff", "--name-only", "main", "v1.2.3"); changed != "action/release.json" {
			t.Errorf("the tag differs from main in %q", changed)
		}
	})

	t.Run("the launcher runs the released Action", func(t *testing.T) {
		sim := searchsim.New(searchsim.Config{APIKey: "admin-key"})
		service := httptest.NewServer(sim)
		defer service.Close()
		c := &checkout{t: t, dir: c.dir, cache: c.cache}
		c.step(noGo, "GITHUB_ACTIONS=true", "INPUT_ENDPOINT="+service.URL, "INPUT_API-KEY=admin-key").ends(0, "Downloading")
		if n := sim.Requests()[searchsim.KindStats]; n != 1 {
			t.Errorf("the budget was read %d times, want 1", n)
		}
	})

	t.Run("each program tells its version", func(t *testing.T) {
		unpacked := &checkout{t: t, dir: t.TempDir()}
		unpacked.output("tar", "-xzf", filepath.Join(assets, "indexgate_1.2.3_"+platform+".tar.gz"))
		lambda, err := zip.OpenReader(filepath.Join(assets, "indexgate-lambda_1.2.3_"+runtime.GOARCH+".zip"))
		if err != nil {
			t.Fatal(err)
		}
		defer lambda.Close()
		if err := os.CopyFS(filepath.Join(unpacked.dir, "lambda"), lambda); err != nil {
			t.Fatal(err)
		}
		for _, program := range []string{"./indexgate", "./indexgate-local", "./lambda/bootstrap"} {
			if got := unpacked.output(program, "--version"); !strings.Contains(got, "1.2.3") {
				t.Errorf("%s --version printed %q", program, got)
			}
		}
		readFile(t, filepath.Join(unpacked.dir, "LICENSE"))
	})

	t.Run("a clone of the tag builds the same files", func(t *testing.T) {
		clone := &checkout{t: t, dir: t.TempDir()}
		clone.output("git", "clone", "--branch=v1.2.3", c.dir, ".")
		clone.output("goreleaser", "release", "--parallelism=1")
		released, rebuilt := readFile(t, filepath.Join(assets, "checksums.txt")), readFile(t, filepath.Join(clone.dir, "dist", "checksums.txt"))
		if released != rebuilt {
			t.Errorf("released:\n%s\nrebuilt:\n%s", released, rebuilt)
		}
	})

	t.Run("a mistake is refused", func(t *testing.T) {
		c.write("uncommitted", "")
		for tag, want := range map[string]string{"1.2": "not a version", "v1.2.3": "exists already", "v1.2.4": "has changes"} {
			out, err := exec.CommandContext(t.Context(), "bash", filepath.Join(c.dir, "scripts", "release"), tag, server.URL).CombinedOutput()
			if err == nil || !strings.Contains(string(out), want) {
				t.Errorf("releasing %s gave %v and %q, want a refusal with %q", tag, err, out, want)
			}
		}
	})
}
