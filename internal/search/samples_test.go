package search_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/fleet"
	"indexgate/internal/search"
	"indexgate/internal/testkit/samples"
)

func sample(t *testing.T, set samples.Set, name string) string {
	t.Helper()
	return string(set.Read(t, "azure/"+name+".json"))
}

// listing serves a sample of one item as a list.
func listing(t *testing.T, set samples.Set, name string) *search.Client {
	t.Helper()
	return serving(`{"value":[` + sample(t, set, name) + `]}`)
}

func TestSampleStats(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		for name, want := range samples.Pick(set, map[string]string{
			"stats-quota":            "6 indexers, limited true, 24h0m0s of 24h0m0s, used known true, until 2026-03-10",
			"stats-remaining-absent": "6 indexers, limited false, 0s of 0s, used known true, until 2026-03-10",
			"stats-remaining-null":   "0 indexers, limited false, 0s of 0s, used known true, until 2026-03-10",
			"stats-used-negative":    "0 indexers, limited false, 0s of 0s, used known false, until 2026-03-10",
		}, map[string]string{
			"stats-quota":            "2 indexers, limited true, 24h0m0s of 24h0m0s, used known true, until 2024-06-07",
			"stats-remaining-absent": "2 indexers, limited false, 0s of 0s, used known true, until 2024-06-07",
			"stats-remaining-null":   "0 indexers, limited false, 0s of 0s, used known true, until 2026-02-07",
			"stats-used-negative":    "0 indexers, limited false, 0s of 0s, used known false, until 2025-11-01",
		}) {
			stats, err := serving(sample(t, set, name)).Stats(t.Context())
			b := stats.Budget
			equal(t, fmt.Sprintf("%d indexers, limited %t, %s of %s, used known %t, until %s",
				stats.Indexers, b.Limited, b.Remaining, b.Quota, !b.UsedUnknown, b.End.Format(time.DateOnly)), err, want)
		}
		if _, err := serving(sample(t, set, "stats-no-runtime-ga")).Stats(t.Context()); !errors.Is(err, search.ErrNoRuntime) {
			t.Errorf("without indexersRuntime: got %v", err)
		}
	})
}

func TestSampleStatuses(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		for name, want := range samples.Pick(set, map[string][]string{
			"status-never-run":            nil,
			"status-in-progress":          {"inProgress 0s 0/0/0", "transientFailure 0s 0/0/0", "reset 0s 0/0/0", "success 45m0s 9000/1/1"},
			"status-quota":                {"success 250ms 4/0/0", "transientFailure 3.5s 1/2/2", "used 0s, remaining 5h0m0s"},
			"status-reset-limits-null":    {"reset 0s 0/0/0"},
			"status-success-runtime-null": {"success 2.25s 6/0/0", "success 7.75s 6/0/0"},
			"status-transient-failure":    {"transientFailure 0s 0/0/0"},
		}, map[string][]string{
			"status-never-run":            nil,
			"status-in-progress":          {"inProgress 0s 0/0/0", "transientFailure 0s 0/0/0", "reset 0s 0/0/0", "success 1h0m0s 124876/2/2"},
			"status-quota":                {"success 159ms 11/0/0", "transientFailure 1.882s 1/2/2", "used 0s, remaining 11h0m0s"},
			"status-reset-limits-null":    {"reset 0s 0/0/0"},
			"status-success-runtime-null": {"success 4.473s 10/0/0", "success 8.213s 10/0/0"},
			"status-transient-failure":    {"transientFailure 0s 0/0/0"},
		}) {
			status, err := serving(sample(t, set, name)).Status(t.Context(), "docs")
			var got []string
			for _, e := range status.Entries {
				got = append(got, fmt.Sprintf("%s %s %d/%d/%d", e.Status, e.Length().Round(time.Millisecond), e.Processed, e.Failed, len(e.Errors)))
			}
			if status.Runtime != nil {
				got = append(got, fmt.Sprintf("used %s, remaining %s", status.Runtime.Used, status.Runtime.Remaining))
			}
			equal(t, got, err, want)
			equal(t, status.Broken, nil, false)
		}
	})
}

func TestSampleErrors(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		for name, want := range map[string]search.Error{
			"error-404-indexer":          {Status: 404, Message: samples.Pick(set, "No indexer is called 'atlas'", "Indexer 'thisindexerdoesnotexist' was not found")},
			"error-409-conflict":         {Status: 409, Message: samples.Pick(set, "Two requests raced", "Concurrency conflict")},
			"error-409-running":          {Status: 409, Message: samples.Pick(set, "This indexer is busy", "Another indexer invocation")},
			"error-429-object-quota":     {Status: 429, Message: samples.Pick(set, "The quota of 5", "Skillset quota of 3")},
			"error-authorization-failed": {Status: 403, Message: samples.Pick(set, "The caller may not do this.", "Authorization failed.")},
			"error-throttled":            {Status: 503, Message: samples.Pick(set, "Too busy to answer.", "Failed to execute request.")},
		} {
			client, _ := connect(answer(want.Status, sample(t, set, name)))
			got, ok := errors.AsType[*search.Error](client.Run(t.Context(), "docs"))
			if !ok || got.Status != want.Status || !strings.HasPrefix(got.Message, want.Message) {
				t.Errorf("%s: got %#v", name, got)
			}
		}
	})
}

func TestSampleIndexers(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		want := samples.Pick(set,
			fleet.Indexer{Name: "atlas", DataSource: "maps", Skillset: "legends", ETag: `"0xA1"`},
			fleet.Indexer{Name: "azsmnet6845", DataSource: "azsmnet2359", Skillset: "testskillset", ETag: `"0x8D79EC7BCE83A9A"`})
		want.HasCache, want.Schedule = true, &fleet.Schedule{Interval: 24 * time.Hour}
		cached, err := serving(sample(t, set, "indexer-cache")).Indexer(t.Context(), want.Name)
		equal(t, cached, err, want)

		skipToken := samples.Pick(set, "Y2hhcnRzfDI=", "MXxteWluZGV4ZXJ8bXlpbmRleGVyLTI=")
		client, _ := connect(pages(map[string]string{
			"":        sample(t, set, "indexers-list-next-link"),
			skipToken: sample(t, set, "indexers-list-year-one"),
		}))
		indexers, err := client.Indexers(t.Context())
		var got []string
		for _, indexer := range indexers {
			got = append(got, fmt.Sprint(indexer.Name, " ", indexer.Schedule.Interval, " ", indexer.Schedule.Start.Year()))
		}
		equal(t, got, err, samples.Pick(set,
			[]string{"charts 2h0m0s 2026", "tides 24h0m0s 1", "buoys 24h0m0s 1"},
			[]string{"myindexer 24h0m0s 2024", "azsmnet658 24h0m0s 1", "azsmnet9502 24h0m0s 1"}))
	})
}

func TestSampleSkillsetsAndKnowledgeSource(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		for name, want := range map[string]string{
			"skillset-embedding": "AzureOpenAIEmbeddingSkill", "skillset-chat-content-understanding": "ContentUnderstandingSkill",
		} {
			got, err := listing(t, set, name).Skillsets(t.Context())
			if err != nil || len(got) != 1 || !slices.Contains(got[0].Skills, want) || !slices.Contains(got[0].Skills, "ChatCompletionSkill") {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
		}
		got, err := listing(t, set, "knowledge-source-created-resources").KnowledgeSources(t.Context())
		equal(t, got, err, []fleet.KnowledgeSource{samples.Pick(set,
			fleet.KnowledgeSource{Name: "logbook", Kind: "azureBlob", Indexer: "logbook-reader"},
			fleet.KnowledgeSource{Name: "ks-stable-test", Kind: "azureBlob", Indexer: "ks-stable-test-indexer"})})
	})
}
