package search

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"indexgate/internal/fleet"
)

// DataSources lists the data sources.
func (c *Client) DataSources(ctx context.Context) ([]fleet.DataSource, error) {
	const fields = "name,type,container,dataChangeDetectionPolicy,dataDeletionDetectionPolicy"
	return c.list(ctx, "datasources", fields, dataSourceBody.dataSource)
}

// Skillsets lists the skillsets.
func (c *Client) Skillsets(ctx context.Context) ([]fleet.Skillset, error) {
	return c.list(ctx, "skillsets", "name,skills", skillsetBody.skillset)
}

// KnowledgeSources lists the knowledge sources.
func (c *Client) KnowledgeSources(ctx context.Context) ([]fleet.KnowledgeSource, error) {
	return c.list(ctx, "knowledgesources", "", knowledgeSourceBody.knowledgeSource)
}

// typed is an object of which only the OData type matters.
type typed struct {
	Type string `json:"@odata.type"`
}

func (t typed) shortType() string { return t.Type[strings.LastIndexAny(t.Type, ".#")+1:] }

type dataSourceBody struct {
	named
	Type                                                   string
	Container                                              struct{ Name, Query string }
	DataChangeDetectionPolicy, DataDeletionDetectionPolicy typed
}

func (b dataSourceBody) dataSource() fleet.DataSource {
	source := fleet.DataSource{
		Name:           b.Name,
		Type:           strings.ToLower(b.Type),
		Container:      b.Container.Name,
		ChangePolicy:   b.DataChangeDetectionPolicy.shortType(),
		DeletionPolicy: b.DataDeletionDetectionPolicy.shortType(),
	}
	// For a database the same field is a query.
	if source.HoldsBlobs() || source.Type == "azurefile" || source.Type == "onelake" {
		source.Folder = b.Container.Query
	}
	source.UnorderedQuery = source.Type == "cosmosdb" && strings.TrimSpace(b.Container.Query) != "" && !orderedByTimestamp.MatchString(b.Container.Query)
	return source
}

var orderedByTimestamp = regexp.MustCompile(`(?i)\border\s+by\s+\S*_ts\b`)

type skillsetBody struct {
	named
	Skills []typed
}

func (b skillsetBody) skillset() fleet.Skillset {
	skillset := fleet.Skillset{Name: b.Name}
	for _, skill := range b.Skills {
		skillset.Skills = append(skillset.Skills, skill.shortType())
	}
	return skillset
}

// knowledgeSourceBody is undecoded because each kind has a member of its own, such as azureBlobParameters.
type knowledgeSourceBody map[string]json.RawMessage

func (b knowledgeSourceBody) key() string { return b.text("name") }

func (b knowledgeSourceBody) text(member string) string {
	var text string
	if json.Unmarshal(b[member], &text) != nil {
		return ""
	}
	return text
}

func (b knowledgeSourceBody) knowledgeSource() fleet.KnowledgeSource {
	source := fleet.KnowledgeSource{Name: b.key(), Kind: b.text("kind")}
	for member, value := range b {
		var parameters struct {
			CreatedResources struct{ Indexer string }
		}
		if strings.HasSuffix(member, "Parameters") && json.Unmarshal(value, &parameters) == nil &&
			parameters.CreatedResources.Indexer != "" {
			source.Indexer = parameters.CreatedResources.Indexer
			return source
		}
	}
	if source.Kind == "azureBlob" || strings.HasPrefix(source.Kind, "indexed") {
		source.Indexer = source.Name + "-indexer"
	}
	return source
}
