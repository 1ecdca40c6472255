package fleettest_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"indexgate/internal/report"
	"indexgate/internal/testkit/samples"
	"indexgate/internal/testkit/searchsim"
)

func sampleBodies(t *testing.T, binary program) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		sample := func(name string) string { return string(set.Read(t, "azure/"+name+".json")) }
		cached, knowledge := samples.Pick(set, "atlas", "azsmnet6845"), samples.Pick(set, "logbook", "ks-stable-test")
		generated := samples.Pick(set, "logbook-reader", "ks-stable-test-indexer")
		bodies := map[string]string{
			"/datasources":      `{"value":[]}`,
			"/skillsets":        `{"value":[` + sample("skillset-embedding") + "," + sample("skillset-chat-content-understanding") + "]}",
			"/knowledgesources": `{"value":[` + sample("knowledge-source-created-resources") + "]}",
		}
		indexers := []string{sample("indexer-cache")}
		bodies["/indexers('"+cached+"')/search.status"] = sample("status-quota")
		for name, definition := range map[string][2]string{
			"busy": {"status-in-progress", samples.Pick(set, "captions", "myskillset")}, "fresh": {"status-never-run"}, "was-reset": {"status-reset-limits-null"},
			"failing": {"status-transient-failure"},
			generated: {"status-success-runtime-null", samples.Pick(set, "vectors", "demo-multimodal-2-skillset")},
		} {
			indexers = append(indexers, fmt.Sprintf(`{"name":%q,"skillsetName":%q}`, name, definition[1]))
			bodies["/indexers('"+name+"')/search.status"] = sample(definition[0])
		}
		bodies["/indexers"] = `{"value":[` + strings.Join(indexers, ",") + "]}"
		s := newService(t, searchsim.Config{})
		serve := func(stats string) {
			s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Date", samples.Pick(set, "Mon, 09 Mar 2026 12:00:00 GMT", "Thu, 06 Jun 2024 12:00:00 GMT"))
				_, _ = w.Write([]byte(cmp.Or(bodies[r.URL.Path], stats)))
			}))
		}
		for stats, lead := range map[string]string{
			"stats-quota": "The budget is fine", "stats-remaining-null": "no daily quota",
			"stats-remaining-absent": "no daily quota", "stats-used-negative": "no daily quota",
		} {
			serve(sample(stats))
			s.run(binary, "report").exits(0).omits("could not be read").says(lead, "1 indexer: failing", "never run",
				"ChatCompletionSkill and ContentUnderstandingSkill", generated+" (knowledge source "+knowledge+")", "AzureOpenAIEmbeddingSkill")
			s.run(binary, "plan", "--unschedule").exits(0).says(samples.Pick(set, "atlas    ", "azsmnet6845  ") + "P1D       0001-01-01T00:00:00Z")
		}
		serve(sample("stats-no-runtime-ga"))
		s.run(binary, "report").exits(1).says("indexersRuntime")
	})
}

func sampleHistories(t *testing.T, binary program) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		warning := samples.Pick(set, "The page has no text to split", "Could not generate projection")
		for name, c := range map[string]struct {
			result           string
			failed, warnings int64
			says             []string
		}{
			"reset-docs":           {"succeeded", 0, 0, []string{"a full pass takes 1 h 40 min"}},
			"warnings-only":        {"succeeded", 0, 1, []string{"succeeded, 1 warning", warning, "SplitSkill"}},
			"throttled-then-empty": {"partial", 11, 0, []string{"11 documents failed", "status 429", "AzureOpenAIEmbeddingSkill", "TooManyRequests"}},
		} {
			t.Run(name, func(t *testing.T) {
				s, status := newService(t, searchsim.Config{}), set.Read(t, "reports/status-"+name+".json")
				s.AddSkillset(searchsim.Skillset{Name: "embed", Skills: []string{searchsim.EmbeddingSkill}})
				s.AddIndexer(searchsim.Indexer{Name: "docs", Skillset: "embed"})
				s.serve(rewriting(s.Service, func(path string, body []byte) []byte {
					if strings.HasSuffix(path, "/search.status") {
						return status
					}
					return body
				}))
				s.run(binary, "report").exits(0).says(c.says...)
				got := decode[report.Report](s.run(binary, "report", "--json")).Indexers[0]
				if string(got.LastResult) != c.result || got.DocumentsFailed != c.failed || got.DocumentWarnings != c.warnings {
					t.Errorf("got %+v, want %+v", got, c)
				}
			})
		}
	})
}
