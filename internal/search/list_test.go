package search_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"indexgate/internal/fleet"
)

// pages serves bodies by their $skiptoken.
func pages(bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer(200, bodies[r.URL.Query().Get("$skiptoken")])(w, r)
	}
}

func TestListsFollowLinksDropRepeatsAndStopOnALoop(t *testing.T) {
	const second = "/indexers?api-version=v&$skiptoken=2"
	client, service := connect(pages(map[string]string{
		"":  `{"value":[{"name":"a"},{"name":"b"}],"@odata.nextLink":"` + origin + second + `"}`,
		"2": `{"value":[],"@odata.nextLink":"indexers?$skiptoken=3"}`,
		"3": `{"value":[{"name":"b"},{"name":"c"}],"@odata.nextLink":"` + origin + second + `"}`,
	}))
	names, err := client.IndexerNames(t.Context())
	equal(t, names, err, []string{"a", "b", "c"})
	equal(t, service.requests, nil, []string{
		"GET /indexers?api-version=2026-08-01-preview&$select=name&pageSize=3000",
		"GET " + second,
		"GET /indexers?$skiptoken=3&api-version=2026-08-01-preview",
	})
}

func TestOlderVersionsAreNotSentAPageSize(t *testing.T) {
	client, service := connect(answer(200, `{"value":[]}`), speaking(" 2026-05-01-Preview"))
	_, err := client.Indexers(t.Context())
	equal(t, service.requests, err, []string{"GET /indexers?api-version=2026-05-01-preview"})
}

func TestALinkThatLeavesTheServiceIsAnError(t *testing.T) {
	for _, link := range []string{"https://other.example/indexers", "//other.example", "http://service.search.example", origin + ":444"} {
		client, service := connect(answer(200, `{"value":[{"name":"a"}],"@odata.nextLink":"`+link+`"}`))
		_, err := client.IndexerNames(t.Context())
		says(t, err, "another host")
		equal(t, len(service.requests), nil, 1)
	}
}

func TestAnEndlessListIsAnError(t *testing.T) {
	client, service := connect(nil)
	service.handle = func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"value":[{"name":"a"}],"@odata.nextLink":"?$skiptoken=%d"}`, len(service.requests))
	}
	_, err := client.IndexerNames(t.Context())
	says(t, err, "has not ended after 11 pages")
}

func TestIndexers(t *testing.T) {
	got, err := serving(`{"value":[
		{"@odata.etag":"\"1\"","name":"a","dataSourceName":"d","skillsetName":"s","disabled":true,
		 "schedule":{"interval":"PT1H30M","startTime":"2024-06-06T12:00:00Z"},"cache":{"storageConnectionString":"ResourceId=/x"},
		 "parameters":{"configuration":{"executionEnvironment":"Private"}}},
		{"name":"b","disabled":null,"schedule":null,"parameters":null,"cache":null,"encryptionKey":null}]}`).Indexers(t.Context())
	equal(t, got, err, []fleet.Indexer{
		{
			Name: "a", DataSource: "d", Skillset: "s", Disabled: true, HasCache: true, PrivateExecution: true, ETag: `"1"`,
			Schedule: &fleet.Schedule{Interval: 90 * time.Minute, Start: start},
		},
		{Name: "b"},
	})
}

func TestDataSources(t *testing.T) {
	got, err := serving(`{"value":[
		{"name":"files","type":"AzureBlob","container":{"name":"docs","query":"a/b"},"dataChangeDetectionPolicy":null,
		 "dataDeletionDetectionPolicy":{"@odata.type":"#Microsoft.Azure.Search.NativeBlobSoftDeleteDeletionDetectionPolicy"}},
		{"name":"rows","type":"cosmosdb","container":{"name":"c","query":"SELECT * FROM c"},
		 "dataChangeDetectionPolicy":{"@odata.type":"#Microsoft.Azure.Search.HighWaterMarkChangeDetectionPolicy"}}]}`).DataSources(t.Context())
	equal(t, got, err, []fleet.DataSource{
		{Name: "files", Type: "azureblob", Container: "docs", Folder: "a/b", DeletionPolicy: "NativeBlobSoftDeleteDeletionDetectionPolicy"},
		{Name: "rows", Type: "cosmosdb", Container: "c", ChangePolicy: "HighWaterMarkChangeDetectionPolicy", UnorderedQuery: true},
	})
}

func TestSkillsets(t *testing.T) {
	got, err := serving(`{"value":[{"name":"s","skills":[{"@odata.type":"#Microsoft.Skills.Text.SplitSkill"}]}]}`).Skillsets(t.Context())
	equal(t, got, err, []fleet.Skillset{{Name: "s", Skills: []string{"SplitSkill"}}})
}

func TestKnowledgeSources(t *testing.T) {
	got, err := serving(`{"value":[
		{"name":"a","kind":"indexedOneLake","indexedOneLakeParameters":{"createdResources":{"indexer":"made"}}},
		{"name":"b","kind":"azureBlob","azureBlobParameters":null},
		{"name":"c","kind":"searchIndex","searchIndexParameters":{"searchIndexName":"i"}}]}`).KnowledgeSources(t.Context())
	equal(t, got, err, []fleet.KnowledgeSource{
		{Name: "a", Kind: "indexedOneLake", Indexer: "made"}, {Name: "b", Kind: "azureBlob", Indexer: "b-indexer"}, {Name: "c", Kind: "searchIndex"},
	})
}
