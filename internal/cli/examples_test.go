package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"indexgate/internal/testkit/searchsim"
)

func TestTheExamplesForOtherCIsResetOnceHoweverOftenTheyRun(t *testing.T) {
	for file, buildID := range map[string]string{"azure-pipelines.yml": "BUILD_BUILDID", "gitlab-ci.yml": "CI_PIPELINE_ID"} {
		t.Run(file, func(t *testing.T) {
			example, err := os.ReadFile("../../examples/other-ci/" + file)
			if err == nil {
				err = yaml.Unmarshal(example, new(yaml.Node))
			}
			command := regexp.MustCompile(`\./indexgate (.*)`).FindSubmatch(example)
			if err != nil || command == nil {
				t.Fatalf("no command found: %v", err)
			}
			host(t, searchsim.Config{}, nil, func(h *hosted) {
				h.add("tenant-a", time.Minute)
				for _, job := range []struct {
					build  string
					resets int
				}{{"7", 1}, {"7", 1}, {"8", 2}} {
					h.env = map[string]string{"INDEXGATE_URL": functionURL, "INDEXGATE_TOKEN": functionToken, buildID: job.build}
					line := os.Expand(string(command[1]), func(name string) string { return h.env[name] })
					h.sim.AddChange("tenant-a", time.Minute, 1)
					h.shell(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(line))...).want(0).within(time.Second)
					time.Sleep(time.Hour)
					h.wantCaughtUp("tenant-a")
					if got := len(h.sim.Resets("tenant-a")); got != job.resets {
						h.Errorf("build %s: %d resets, want %d", job.build, got, job.resets)
					}
				}
			})
		})
	}
}
