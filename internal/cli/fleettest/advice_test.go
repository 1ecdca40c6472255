package fleettest_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/report"
	"indexgate/internal/testkit/searchsim"
)

// Each kind of advice has an indexer that needs it, and a like one that does not.
func TestAdvice(t *testing.T) {
	t.Parallel()
	s := newService(t, searchsim.Config{Quota: 48 * time.Hour})
	daily := func(at time.Duration) searchsim.Schedule {
		return searchsim.Schedule{Interval: 24 * time.Hour, Start: midnight.Add(at)}
	}
	s.AddSkillset(searchsim.Skillset{Name: "embed", Skills: []string{searchsim.SplitSkill, searchsim.EmbeddingSkill}})
	s.AddSkillset(searchsim.Skillset{Name: "split", Skills: []string{searchsim.SplitSkill}})
	s.AddDataSource(searchsim.DataSource{Name: "keeps-deleted", NoDeletionPolicy: true})
	s.AddDataSource(searchsim.DataSource{Name: "tracked-table", Type: "azuresql", NoDeletionPolicy: true,
		Fields: `{"dataChangeDetectionPolicy":{"@odata.type":"#Microsoft.Azure.Search.SqlIntegratedChangeTrackingPolicy"}}`})
	s.AddKnowledgeSource(searchsim.KnowledgeSource{Name: "wiki", Indexer: searchsim.Indexer{Skillset: "embed"}})
	for _, x := range []searchsim.Indexer{
		{Name: "uncached", Skillset: "embed", Schedule: daily(2 * time.Hour)},
		{Name: "cached", Skillset: "embed", Fields: `{"cache":{"storageConnectionString":"x"}}`, Schedule: daily(2*time.Hour + 10*time.Minute)},
		{Name: "cheap", Skillset: "split", Schedule: daily(2*time.Hour + 30*time.Minute)},
		{Name: "switched-off", Skillset: "embed", Disabled: true, Schedule: daily(2 * time.Hour)},
		{Name: "idle", Overhead: 30 * time.Second, Schedule: searchsim.Schedule{Interval: 10 * time.Minute}},
		{Name: "table", NoChangeTracking: true, FullPass: 3 * time.Hour, Documents: 900, Schedule: searchsim.Schedule{Interval: 3 * time.Hour}},
		{Name: "tracked", DataSource: "tracked-table", Schedule: daily(9 * time.Hour)},
		{Name: "hoarder", DataSource: "keeps-deleted"},
		{Name: "private", Fields: `{"parameters":{"configuration":{"executionEnvironment":"Private"}}}`},
	} {
		s.AddIndexer(x)
	}
	s.until(12 * time.Hour)

	var got []string
	for _, a := range decode[report.Report](s.call("report", "--json").exits(0)).Advice {
		for _, f := range a.Findings {
			got = append(got, fmt.Sprint(a.Kind, " ", withSource(f), " ", time.Duration(f.SavesSecondsPerDay)*time.Second))
		}
	}
	slices.Sort(got)
	want := []string{
		"bunched-schedules cached 0s", "bunched-schedules cheap 0s", "bunched-schedules uncached 0s",
		"idle-schedule idle 1h11m30s", // all but one of 144 runs of 30 s
		"no-cache uncached 0s", "no-cache wiki-indexer<wiki 0s",
		"no-change-tracking table 14h0m0s", // all but one of 8 runs of 2 h
		"no-deletion-policy hoarder 0s",
		"private-execution private 0s",
		"time-limit table 12h0m0s", // three in four made no progress
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	s.call("report").says("wiki-indexer (knowledge source wiki)", "3 start in the hour from 02:00 UTC")
}

func withSource(f report.Finding) string {
	if f.KnowledgeSource == "" {
		return f.Indexer
	}
	return f.Indexer + "<" + f.KnowledgeSource
}

func TestRemediesStateTheirCost(t *testing.T) {
	t.Parallel()
	s := newService(t, searchsim.Config{})
	s.AddSkillset(searchsim.Skillset{Name: "embed", Skills: []string{searchsim.EmbeddingSkill}})
	for name, query := range map[string]string{"ordered": "SELECT * FROM c order by c._ts", "unordered": "SELECT * FROM c"} {
		s.AddDataSource(searchsim.DataSource{Name: name, Type: "cosmosdb", Folder: query, NoChangeTracking: true})
		s.AddIndexer(searchsim.Indexer{Name: name, DataSource: name})
	}
	s.AddDataSource(searchsim.DataSource{Name: "site", Type: "sharepoint"})
	s.AddDataSource(searchsim.DataSource{Name: "files", NoDeletionPolicy: true})
	s.AddIndexer(searchsim.Indexer{Name: "intranet", DataSource: "site", Skillset: "embed"})
	s.AddIndexer(searchsim.Indexer{Name: "uncached", Skillset: "embed"})
	s.AddIndexer(searchsim.Indexer{Name: "cached", DataSource: "files", Fields: `{"cache":{"storageConnectionString":"x"}}`})

	var got []string
	for _, a := range decode[report.Report](s.call("report", "--json").exits(0)).Advice {
		for _, f := range a.Findings {
			got = append(got, f.Indexer+": "+f.Evidence)
		}
	}
	want := []string{
		"ordered: ordered (cosmosdb) has no change detection policy",
		"unordered: unordered (cosmosdb) has no change detection policy; its query also needs ORDER BY _ts",
		"uncached: embed has AzureOpenAIEmbeddingSkill",
		"cached: files (azureblob) has no deletion detection policy; adding one invalidates its cache",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	s.call("report").says("needs a reset and a full pass", "in preview", "SharePoint", "already orphaned")
}
