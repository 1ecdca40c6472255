package main_test

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLauncherBuildsOnceAndPassesOnInputsAndExitCode(t *testing.T) {
	c := newCheckout(t)
	c.step().ends(0, "Building", "ran the source with 10%")
	c.step(noGo, "INPUT_THEN=block").ends(3, "ran the source")
}

func TestLauncherBuildsAgainWhenAnImportedPackageChanges(t *testing.T) {
	c := newCheckout(t)
	c.step().ends(0, "ran the source")
	c.write("internal/origin/origin_test.go", "package origin\n")
	c.write("internal/unrelated/unrelated.go", "package unrelated\n")
	c.step(noGo).ends(0, "ran the source")
	c.edit("the change")
	c.step().ends(0, "ran the change")
}

func TestLauncherSeesChangesThatKeepSizesAndDates(t *testing.T) {
	c := newCheckout(t)
	for _, change := range []struct {
		make func()
		want string
	}{
		{func() {}, "ran the source"},
		{func() { c.edit("the change") }, "ran the change"},
		{func() { c.write("internal/origin/new.go", "package origin\n\nfunc init() { Name = `a new file` }\n") }, "ran a new file"},
	} {
		change.make()
		c.backdate()
		c.step().ends(0, change.want)
		readFile(t, filepath.Join(c.cache, "indexgate", "last-sources.json"))
		c.step(noGo).ends(0, change.want)
	}
}

func TestLauncherIgnoresTheJobsGoSettings(t *testing.T) {
	c := newCheckout(t)
	c.write("../go.work", "go 1.27.0\n\nuse ./missing\n")
	c.step("GOOS=plan9", "GOARCH=386", "GOFLAGS=-mod=vendor -race").ends(0, "ran the source")
}

func TestLauncherFailsClosedWhenItCannotBuild(t *testing.T) {
	c := newCheckout(t)
	c.step(noGo).fails("actions/setup-go")
	c.write("action/main.go", "package main\n\nfunc main() { missing() }\n")
	c.step().fails("undefined: missing")
	if left := c.cached(); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestLauncherDownloadsAReleaseOnceWithNoGo(t *testing.T) {
	c := newCheckout(t)
	asked := c.release(nil)
	c.step(noGo).ends(0, "ran the release with 10%")
	c.step(noGo).ends(0, "ran the release")
	if asked.Load() != 1 {
		t.Errorf("%d downloads, want 1", asked.Load())
	}
}

func TestLauncherNeverRunsAReleaseForALaterCommit(t *testing.T) {
	c := newCheckout(t)
	c.release(nil)
	c.step().ends(0, "ran the release")
	c.edit("the change")
	c.step().ends(0, "ran the change")
}

func TestLauncherSharesACacheWithRacingJobs(t *testing.T) {
	c := newCheckout(t)
	c.release(nil)
	for _, s := range []*step{c.step(noGo).start(), c.step(noGo).start(), c.step(noGo).start()} {
		s.ends(0, "ran the release")
	}
	if left := c.cached(); len(left) != 1 {
		t.Errorf("the cache holds %v, want one binary", left)
	}
}

func TestLauncherRefusesAnUntrustedDownload(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"checksum": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "another file") },
		// This very server, by a name for which plain http is not allowed.
		"over https": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/storage", http.StatusFound)
		},
	} {
		t.Run(want, func(t *testing.T) {
			c := newCheckout(t)
			c.release(func(w http.ResponseWriter, r *http.Request, _ int64) bool { handler(w, r); return true })
			c.step().fails("Refusing", want)
			if left := c.cached(); len(left) > 0 {
				t.Errorf("the cache holds %v", left)
			}
		})
	}
}

func TestLauncherRepeatsADownloadThatMayPass(t *testing.T) {
	c := newCheckout(t)
	c.release(func(w http.ResponseWriter, _ *http.Request, nth int64) bool {
		switch nth {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(w, "cut short")
		}
		return nth <= 2
	})
	c.step(noGo).ends(0, "ran the release")
}

func TestLauncherBuildsWhenTheReleaseIsMissing(t *testing.T) {
	c := newCheckout(t)
	asked := c.release(func(w http.ResponseWriter, r *http.Request, _ int64) bool { http.NotFound(w, r); return true })
	c.step().ends(0, "::warning ", "HTTP 404", "ran the source")
	c.step(noGo).ends(0, "ran the source")
	if asked.Load() != 1 {
		t.Errorf("%d downloads, want 1", asked.Load())
	}
}

func TestLauncherDownloadsFromAPrivateRepository(t *testing.T) {
	c := newCheckout(t)
	c.release(func(w http.ResponseWriter, r *http.Request, _ int64) bool { http.NotFound(w, r); return true })
	for _, token := range []string{"", "token-of-another-repository"} {
		s := c.step(noGo, "INPUT_GITHUB-TOKEN="+token)
		s.fails("If owner/indexgate is private, set the input github-token")
		if strings.Contains(s.log.String(), "release tag") {
			t.Errorf("the log blames the tag:\n%s", &s.log)
		}
	}
	c.step(noGo, "INPUT_GITHUB-TOKEN="+githubToken, "GITHUB_SERVER_URL=https://another-github.example").fails("HTTP 404")
	// The line would end with the token if the binary had been given it.
	c.step(noGo, "INPUT_GITHUB-TOKEN="+githubToken).ends(0, "ran the release with 10%\n")
}

func TestLauncherDoesWithoutAToolCacheThatItCannotWrite(t *testing.T) {
	c := newCheckout(t)
	asked := c.release(nil)
	// Not even root can make a folder under a file.
	unwritable, job := "RUNNER_TOOL_CACHE="+filepath.Join(c.dir, "go.mod"), "RUNNER_TEMP="+t.TempDir()
	c.step(noGo, unwritable, job).ends(0, "ran the release")
	c.step(noGo, unwritable, job).ends(0, "ran the release")
	if asked.Load() != 1 {
		t.Errorf("%d downloads in one job, want 1", asked.Load())
	}
	c.edit("the change")
	c.step(unwritable, "TMPDIR="+t.TempDir()).ends(0, "ran the change")
}

// The launcher follows imports itself, since a runner may have no Go. An embedded file would escape it.
func TestLauncherDigestsEveryFileThatGoBuildsFrom(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	c := &checkout{t: t, dir: root}
	digested := strings.Split(c.output("node", "-e", `require('./action/sources.js').digest((name) => console.log(path.resolve(name)))`), "\n")

	const format = `{{if and .Module .Module.Main}}{{$dir := .Dir}}` +
		`{{range .GoFiles}}{{$dir}}/{{.}}|{{end}}{{range .EmbedFiles}}{{$dir}}/{{.}}|{{end}}{{range .SFiles}}{{$dir}}/{{.}}|{{end}}{{end}}`
	built := c.output("go", "list", "-deps", "-f", format, "./action") + root + "/go.mod|" + root + "/go.sum"
	for file := range strings.SplitSeq(built, "|") {
		file = filepath.Clean(strings.TrimSpace(file))
		if !slices.Contains(digested, file) {
			t.Errorf("the digest leaves out %s", file)
		}
	}
}
