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

func sample(t *testing.T, name string) string {
	t.Helper()
	return string(samples.Read(t, "azure/"+name+".json"))
}

// listing serves a sample of one item as a list.
func listing(t *testing.T, name string) *search.Client {
	t.Helper()
	return serving(`{"value":[` + sample(t, name) + `]}`)
}

func TestRecordedStats(t *testing.T) {
	for name, want := range map[string]string{
		"stats-quota":            "2 indexers, limited true, 24h0m0s of 24h0m0s, used known true, until 2024-06-07",
		"stats-remaining-absent": "2 indexers, limited false, 0s of 0s, used known true, until 2024-06-07",
		"stats-remaining-null":   "0 indexers, limited false, 0s of 0s, used known true, until 2026-02-07",
		"stats-used-negative":    "0 indexers, limited false, 0s of 0s, used known false, until 2025-11-01",
	} {
		stats, err := serving(sample(t, name)).Stats(t.Context())
		b := stats.Budget
		equal(t, fmt.Sprintf("%d indexers, limited %t, %s of %s, used known %t, until %s",
			stats.Indexers, b.Limited, b.Remaining, b.Quota, !b.UsedUnknown, b.End.Format(time.DateOnly)), err, want)
	}
	if _, err := serving(sample(t, "stats-no-runtime-ga")).Stats(t.Context()); !errors.Is(err, search.ErrNoRuntime) {
		t.Errorf("without indexersRuntime: got %v", err)
	}
}

func TestRecordedStatuses(t *testing.T) {
	for name, want := range map[string][]string{
		"status-never-run":            nil,
		"status-in-progress":          {"inProgress 0s 0/0/0", "transientFailure 0s 0/0/0", "reset 0s 0/0/0", "success 1h0m0s 124876/2/2"},
		"status-quota":                {"success 159ms 11/0/0", "transientFailure 1.882s 1/2/2", "used 0s, remaining 11h0m0s"},
		"status-reset-limits-null":    {"reset 0s 0/0/0"},
		"status-success-runtime-null": {"success 4.473s 10/0/0", "success 8.213s 10/0/0"},
		"status-transient-failure":    {"transientFailure 0s 0/0/0"},
	} {
		status, err := serving(sample(t, name)).Status(t.Context(), "docs")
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
}

func TestRecordedErrors(t *testing.T) {
	for name, want := range map[string]search.Error{
		"error-404-indexer":          {Status: 404, Message: "Indexer 'thisindexerdoesnotexist' was not found"},
		"error-409-conflict":         {Status: 409, Message: "Concurrency conflict"},
		"error-409-running":          {Status: 409, Message: "Another indexer invocation"},
		"error-429-object-quota":     {Status: 429, Message: "Skillset quota of 3"},
		"error-authorization-failed": {Status: 403, Message: "Authorization failed."},
		"error-throttled":            {Status: 503, Message: "Failed to execute request."},
	} {
		client, _ := connect(answer(want.Status, sample(t, name)))
		got, ok := errors.AsType[*search.Error](client.Run(t.Context(), "docs"))
		if !ok || got.Status != want.Status || !strings.HasPrefix(got.Message, want.Message) {
			t.Errorf("%s: got %#v", name, got)
		}
	}
}

func TestRecordedIndexers(t *testing.T) {
	cached, err := serving(sample(t, "indexer-cache")).Indexer(t.Context(), "azsmnet6845")
	equal(t, cached, err, fleet.Indexer{
		Name: "azsmnet6845", DataSource: "azsmnet2359", Skillset: "testskillset", HasCache: true,
		Schedule: &fleet.Schedule{Interval: 24 * time.Hour}, ETag: `"0x8D79EC7BCE83A9A"`,
	})

	client, _ := connect(pages(map[string]string{
		"":                                 sample(t, "indexers-list-next-link"),
		"MXxteWluZGV4ZXJ8bXlpbmRleGVyLTI=": sample(t, "indexers-list-year-one"),
	}))
	indexers, err := client.Indexers(t.Context())
	var got []string
	for _, indexer := range indexers {
		got = append(got, fmt.Sprint(indexer.Name, " ", indexer.Schedule.Interval, " ", indexer.Schedule.Start.Year()))
	}
	equal(t, got, err, []string{"myindexer 24h0m0s 2024", "azsmnet658 24h0m0s 1", "azsmnet9502 24h0m0s 1"})
}

func TestRecordedSkillsetsAndKnowledgeSource(t *testing.T) {
	for name, want := range map[string]string{
		"skillset-embedding": "AzureOpenAIEmbeddingSkill", "skillset-chat-content-understanding": "ContentUnderstandingSkill",
	} {
		got, err := listing(t, name).Skillsets(t.Context())
		if err != nil || len(got) != 1 || !slices.Contains(got[0].Skills, want) || !slices.Contains(got[0].Skills, "ChatCompletionSkill") {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	got, err := listing(t, "knowledge-source-created-resources").KnowledgeSources(t.Context())
	equal(t, got, err, []fleet.KnowledgeSource{{Name: "ks-stable-test", Kind: "azureBlob", Indexer: "ks-stable-test-indexer"}})
}
