package search

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"indexgate/internal/fleet"
)

// Indexer reads one definition. An unknown name gives status 404.
func (c *Client) Indexer(ctx context.Context, name string) (fleet.Indexer, error) {
	indexer, _, err := c.definition(ctx, name)
	return indexer, err
}

// Indexers reads every definition.
func (c *Client) Indexers(ctx context.Context) ([]fleet.Indexer, error) {
	return c.list(ctx, "indexers", "", func(body indexerBody) fleet.Indexer { return body.Indexer })
}

// IndexerNames lists the indexers without their definitions.
func (c *Client) IndexerNames(ctx context.Context) ([]string, error) {
	return c.list(ctx, "indexers", "name", named.key)
}

// Run requests a run, and never retries. Status 409 means that one is in progress. After a 5xx or no reply, the run
// may still have started, and only the indexer's status shows whether it did.
func (c *Client) Run(ctx context.Context, name string) error { return c.post(ctx, "run", name) }

// Reset makes the next run process every document. Like Run, it is sent once.
func (c *Client) Reset(ctx context.Context, name string) error { return c.post(ctx, "reset", name) }

func (c *Client) post(ctx context.Context, verb, name string) error {
	action := fmt.Sprintf("%s indexer %q", verb, name)
	r, err := c.send(ctx, c.newRequest(action, http.MethodPost, indexerPath(name)+"/search."+verb))
	// The service answers 202 or 204, with no body. A 200 or a web page comes from a gateway.
	if err == nil && (r.Status == http.StatusOK || bytes.HasPrefix(bytes.TrimSpace(r.Body), []byte("<"))) {
		return r.failure(errForeignReply)
	}
	return err
}

// IndexedDocuments counts the documents in the index that an indexer writes to. It takes two requests.
func (c *Client) IndexedDocuments(ctx context.Context, name string) (int64, error) {
	action := fmt.Sprintf("count the documents of indexer %q", name)
	indexer, _, err := c.fetch[struct{ TargetIndexName string }](ctx, c.newRequest(action, http.MethodGet, indexerPath(name)))
	if err != nil {
		return 0, err
	}
	path := objectPath("indexes", indexer.TargetIndexName) + "/search.stats"
	stats, _, err := c.fetch[struct{ DocumentCount int64 }](ctx, c.newRequest(action, http.MethodGet, path))
	return stats.DocumentCount, err
}

// definition reads an indexer, and also returns the bytes that the service sent.
func (c *Client) definition(ctx context.Context, name string) (fleet.Indexer, []byte, error) {
	req := c.newRequest(fmt.Sprintf("read indexer %q", name), http.MethodGet, indexerPath(name))
	body, r, err := c.fetch[indexerBody](ctx, req)
	if err != nil {
		return fleet.Indexer{}, nil, err
	}
	if body.Name == "" {
		return fleet.Indexer{}, nil, r.failure(errForeignReply)
	}
	if etag := r.Header.Get("ETag"); body.ETag == "" {
		body.ETag = etag
	}
	return body.Indexer, r.Body, nil
}

// placeholder matches what the service puts in the place of a secret, with its brackets escaped or not.
var placeholder = regexp.MustCompile(`(?i)(<|\\u003c)(redacted|encrypted|unchanged)(>|\\u003e)`)

// indexerBody decodes a definition.
type indexerBody struct{ fleet.Indexer }

func (b indexerBody) key() string { return b.Name }

func (b *indexerBody) UnmarshalJSON(data []byte) error {
	var wire struct {
		ETag                               string `json:"@odata.etag"`
		Name, DataSourceName, SkillsetName string
		Disabled                           bool
		Schedule                           *scheduleBody
		Parameters                         struct {
			Configuration struct{ ExecutionEnvironment string }
		}
		Cache         *struct{ StorageConnectionString string }
		EncryptionKey struct {
			AccessCredentials *struct{ ApplicationSecret string }
		}
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	schedule, err := wire.Schedule.parse()
	if err != nil {
		return fmt.Errorf("indexer %q: %w", wire.Name, err)
	}
	vault := wire.EncryptionKey.AccessCredentials
	b.Indexer = fleet.Indexer{
		Name:             wire.Name,
		DataSource:       wire.DataSourceName,
		Skillset:         wire.SkillsetName,
		Disabled:         wire.Disabled,
		Schedule:         schedule,
		HasCache:         wire.Cache != nil,
		PrivateExecution: strings.EqualFold(wire.Parameters.Configuration.ExecutionEnvironment, "private"),
		HasHiddenSecrets: wire.Cache != nil && wire.Cache.StorageConnectionString == "" ||
			vault != nil && vault.ApplicationSecret == "" ||
			placeholder.Match(data),
		ETag: wire.ETag,
	}
	return nil
}
