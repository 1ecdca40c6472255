package main_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// standIn takes the Action's place in a checkout. It builds in a moment, and tells which build it is.
const standIn = `package main

import (
	"os"
	"os/signal"
	"syscall"

	"indexgate/internal/origin"
)

func main() {
	cancelled := make(chan os.Signal, 1)
	signal.Notify(cancelled, os.Interrupt, syscall.SIGTERM)
	os.Stdout.WriteString("ran " + origin.Name + " with " + os.Getenv("INPUT_MIN-REMAINING") + os.Getenv("INPUT_GITHUB-TOKEN") + "\n")
	switch os.Getenv("INPUT_THEN") {
	case "block":
		os.Exit(3)
	case "wait":
		println("got", (<-cancelled).String())
		os.Exit(7)
	case "die":
		self, _ := os.FindProcess(os.Getpid())
		self.Kill()
		select {}
	}
}
`

// checkout is a copy of the launcher on a runner with an empty cache.
type checkout struct {
	t          *testing.T
	dir, cache string
	// server is the URL of what plays GitHub, once there is a release, and node the program that runs the launcher.
	server, node string
}

// The release's file has a public address, and one in the API that needs githubToken.
const (
	assetPath   = "/owner/indexgate/releases/download/v1.2.3/indexgate-action"
	githubToken = "token-that-reads-the-repository"
)

func newCheckout(t *testing.T) *checkout {
	t.Helper()
	c := &checkout{t: t, dir: filepath.Join(t.TempDir(), "with space"), cache: t.TempDir()}
	for _, name := range []string{"launcher.js", "install.js", "sources.js", "package.json"} {
		c.write("action/"+name, readFile(t, name))
	}
	c.write("../package.json", `{"type": "module"}`) // as when the Action lies inside a user's project
	c.write("go.mod", "module indexgate\n\ngo 1.27.0\n")
	c.write("go.sum", "")
	c.write("action/main.go", standIn)
	c.edit("the source")
	return c
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (c *checkout) write(name, text string) {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		c.t.Fatal(err)
	}
}

// edit changes the name that a build of the checkout prints.
func (c *checkout) edit(name string) {
	c.write("internal/origin/origin.go", fmt.Sprintf("package origin\n\nvar Name = %q\n", name))
}

// backdate gives every file and folder the same old time, as an archive of a commit does.
func (c *checkout) backdate() {
	c.t.Helper()
	old := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	err := filepath.WalkDir(c.dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, old, old))
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

// output runs a program in the checkout, which must succeed.
func (c *checkout) output(name string, args ...string) string {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), name, args...)
	cmd.Dir = c.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// release pins a binary that prints "the release", and serves it behind a redirect, as GitHub does.
// A request for which spoil returns true goes no further. It returns the count of downloads asked for.
func (c *checkout) release(spoil func(w http.ResponseWriter, r *http.Request, nth int64) bool) *atomic.Int64 {
	c.t.Helper()
	file := filepath.Join(c.t.TempDir(), "released.exe")
	c.output("go", "build", "-buildvcs=false", "-ldflags=-X 'indexgate/internal/origin.Name=the release'", "-o", file, "./action")

	asked := new(atomic.Int64)
	mux := http.NewServeMux()
	serveFile := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			c.t.Error("the token was sent to the file's storage")
		}
		http.ServeFile(w, r, file)
	}
	storage := httptest.NewServer(http.HandlerFunc(serveFile))
	c.t.Cleanup(storage.Close)
	mux.HandleFunc("/storage", serveFile)
	mux.HandleFunc("/api/repos/owner/indexgate/releases/{resource...}", func(w http.ResponseWriter, r *http.Request) {
		switch resource := r.PathValue("resource"); {
		case r.Header.Get("Authorization") != "Bearer "+githubToken:
			http.NotFound(w, r)
		case resource == "tags/v1.2.3":
			fmt.Fprint(w, `{"assets": [{"id": 6, "name": "checksums.txt"}, {"id": 7, "name": "indexgate-action"}]}`)
		case resource == "assets/7" && r.Header.Get("Accept") == "application/octet-stream":
			http.Redirect(w, r, storage.URL, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	mux.HandleFunc(assetPath, func(w http.ResponseWriter, r *http.Request) {
		if nth := asked.Add(1); spoil == nil || !spoil(w, r, nth) {
			http.Redirect(w, r, "/storage", http.StatusFound)
		}
	})
	server := httptest.NewServer(mux)
	c.t.Cleanup(server.Close)
	c.server = server.URL

	type asset struct {
		URL    string `json:"url"`
		SHA256 string `json:"sha256"`
	}
	pins, err := json.Marshal(struct {
		Sources  string           `json:"sources"`
		Binaries map[string]asset `json:"binaries"`
	}{
		c.output("node", "-p", "require('./action/sources.js').digest()"),
		map[string]asset{runtime.GOOS + "_" + runtime.GOARCH: {
			server.URL + assetPath, fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(c.t, file)))),
		}},
	})
	if err != nil {
		c.t.Fatal(err)
	}
	c.write("action/release.json", string(pins))
	return asked
}

// cached lists the files in the runner's cache.
func (c *checkout) cached() []string {
	files, _ := filepath.Glob(filepath.Join(c.cache, "indexgate", "*", "*", "*"))
	return files
}

// noGo is the environment of a runner without Go.
const noGo = "PATH="

// step is one run of the launcher.
type step struct {
	*exec.Cmd
	t       *testing.T
	log     strings.Builder
	outputs string
}

func (c *checkout) step(env ...string) *step {
	s := &step{t: c.t, outputs: filepath.Join(c.t.TempDir(), "outputs")}
	s.Cmd = exec.CommandContext(c.t.Context(), cmp.Or(c.node, "node"), filepath.Join(c.dir, "action", "launcher.js"))
	s.Dir, s.Stdout, s.Stderr = c.t.TempDir(), &s.log, &s.log
	s.Env = append(os.Environ(), "RUNNER_TOOL_CACHE="+c.cache, "GITHUB_OUTPUT="+s.outputs, "INPUT_MIN-REMAINING=10%")
	s.Env = append(s.Env, "RUNNER_TEMP=", "GITHUB_SERVER_URL="+c.server, "GITHUB_API_URL="+c.server+"/api")
	s.Env = append(s.Env, env...)
	return s
}

func (s *step) start() *step {
	s.t.Helper()
	if err := s.Start(); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// ends waits for the step, and checks its exit code and parts of its log.
func (s *step) ends(code int, parts ...string) {
	s.t.Helper()
	if s.Process == nil {
		s.start()
	}
	if err := s.Wait(); s.ProcessState.ExitCode() != code {
		s.t.Fatalf("the step ended with %v, want exit code %d\n%s", err, code, &s.log)
	}
	for _, part := range parts {
		if !strings.Contains(s.log.String(), part) {
			s.t.Errorf("the log lacks %q:\n%s", part, &s.log)
		}
	}
}

// fails checks that the launcher itself ended the step, and allowed nothing.
func (s *step) fails(parts ...string) {
	s.t.Helper()
	s.ends(1, append(parts, "::error ")...)
	if outputs := readFile(s.t, s.outputs); !strings.HasPrefix(outputs, "allowed=false\nreason=unknown\n") {
		s.t.Errorf("the outputs are %q", outputs)
	}
}
