package fleettest_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/rules"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

// reader follows docs/moving-a-fleet.md in a folder of their own.
type reader struct {
	*testing.T
	dir      string
	env      []string
	sections []string // those not yet followed
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs the commands of the page's next section, whose heading must begin as given, and returns what they print.
func (r *reader) follow(heading string) string {
	r.Helper()
	section := r.sections[0]
	if r.sections = r.sections[1:]; !strings.HasPrefix(section, heading) {
		r.Fatalf("the next section is %.40q, not %q", section, heading)
	}
	var printed strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(section, -1) {
		printed.WriteString(r.shell(block[1]))
	}
	return printed.String()
}

func (r *reader) shell(commands string) string {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), "sh", "-ec", commands)
	cmd.Dir, cmd.Env = r.dir, r.env
	printed, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s%v\n%s", commands, err, printed)
	}
	return string(printed)
}

// awaitRun moves the service's clock on, a few seconds at a time, until the indexer has had another run.
func (s *service) awaitRun(indexer string) {
	s.t.Helper()
	before := len(s.RunsOf(indexer))
	giveUp := time.After(time.Minute) // only so that a failure does not hang
	for ticks := time.Tick(10 * time.Millisecond); len(s.RunsOf(indexer)) == before; s.clock.Advance(10 * time.Second) {
		select {
		case <-ticks:
		case <-giveUp:
			s.t.Fatalf("%s has not run by %s", indexer, s.clock.Now())
		}
	}
}

func TestThePageMovesAFleetAndBringsItBack(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(peers.Root(), "docs", "moving-a-fleet.md"))
	if err != nil {
		t.Fatal(err)
	}
	s := newService(t, searchsim.Config{})
	s.AddDataSource(searchsim.DataSource{Name: "table", Type: "azuresql"})
	s.AddIndexer(searchsim.Indexer{Name: "blob-docs", Overhead: time.Second, Schedule: searchsim.Schedule{Interval: time.Hour, Start: midnight.Add(20 * time.Minute)}})
	s.AddIndexer(searchsim.Indexer{Name: "sql-orders", Overhead: time.Second, DataSource: "table", Schedule: searchsim.Schedule{Interval: 15 * time.Minute, Start: midnight}})
	s.until(6*time.Hour + 10*time.Minute)
	schedules := func() []string {
		return []string{string(s.definition("blob-docs")["schedule"]), string(s.definition("sql-orders")["schedule"])}
	}
	before := schedules()

	const token = "a-token-for-the-function"
	r := &reader{T: t, dir: t.TempDir(), sections: strings.Split(string(page), "\n## ")[1:]}
	r.env = []string{"AZURE_SEARCH_ENDPOINT=" + s.url, "AZURE_SEARCH_API_KEY=" + key, "INDEXGATE_TOKEN=" + token}
	function := peers.StartLocal(t, peers.Build(t, "./functions/local"),
		append(r.env, "INDEXGATE_DATA="+filepath.Join(t.TempDir(), "queue.db"), "INDEXGATE_TICK=20ms")...)
	if err := os.Symlink(peers.Build(t, "./action"), filepath.Join(r.dir, "indexgate")); err != nil {
		t.Fatal(err)
	}
	r.env = append(r.env, "INDEXGATE_URL="+function.URL, "PATH="+r.dir)

	if printed := r.follow("1."); !strings.Contains(printed, "sql-orders  azuresql  every 15 min") || s.puts() > 0 {
		t.Errorf("%d writes after:\n%s", s.puts(), printed)
	}
	r.follow("2.")
	r.follow("3.")
	if diff := cmp.Diff([]string{"null", "null"}, schedules()); diff != "" {
		t.Error(diff)
	}
	example, err := rules.Parse(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1])
	if shown := r.shell("indexgate rules show"); err != nil || shown != string(example.YAML()) {
		t.Errorf("the function's rules are not the page's example (%v):\n%s", err, shown)
	}

	s.awaitRun("sql-orders") // only its timer can start one
	event := `[{"id":"1","eventType":"Microsoft.Storage.BlobCreated","subject":"/blobServices/default/containers/blob-docs/blobs/a.pdf","data":{"api":"PutBlob"}}]`
	post, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, function.URL+"/webhooks/blobs", strings.NewReader(event))
	post.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(post)
	if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusAccepted {
		t.Fatalf("the event got %v, %v", reply, err)
	}
	s.awaitRun("blob-docs")
	if printed := r.follow("4."); !strings.Contains(printed, "every: 15m") {
		t.Errorf("the status has no rules:\n%s", printed)
	}

	r.follow("Going back")
	if diff := cmp.Diff(before, schedules()); diff != "" || len(r.sections) > 0 {
		t.Errorf("%d sections were not followed. %s", len(r.sections), diff)
	}
	if shown := r.shell("indexgate rules show"); shown != "rules: []\n" {
		t.Errorf("the function still has:\n%s", shown)
	}
}
