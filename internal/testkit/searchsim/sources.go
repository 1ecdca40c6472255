package searchsim

import "cmp"

// The @odata.type of some skills.
const (
	SplitSkill                = "#Microsoft.Skills.Text.SplitSkill"
	EmbeddingSkill            = "#Microsoft.Skills.Text.AzureOpenAIEmbeddingSkill"
	ChatCompletionSkill       = "#Microsoft.Skills.Custom.ChatCompletionSkill"
	ContentUnderstandingSkill = "#Microsoft.Skills.Util.ContentUnderstandingSkill"
)

const blobType = "azureblob"

// DataSource describes a data source. It only shows in the REST API: how runs
// behave is up to [Indexer].
type DataSource struct {
	Name string
	// Type defaults to azureblob.
	Type      string
	Container string
	// Folder is container.query.
	Folder string
	// NoChangeTracking leaves out dataChangeDetectionPolicy, which azureblob never has.
	NoChangeTracking bool
	// NoDeletionPolicy leaves out dataDeletionDetectionPolicy.
	NoDeletionPolicy bool
	// Fields is a JSON object of further fields for the definition.
	Fields string
}

// Skillset describes a skillset.
type Skillset struct {
	Name string
	// Skills holds the @odata.type of each skill.
	Skills []string
	// Fields is a JSON object of further fields for the definition.
	Fields string
}

// KnowledgeSource describes an indexed blob knowledge source.
type KnowledgeSource struct {
	Name      string
	Container string
	// Indexer describes the indexer that it generates, which is always named NAME-indexer.
	Indexer Indexer
}

// AddDataSource creates or replaces a data source.
func (s *Service) AddDataSource(spec DataSource) {
	s.lock()
	defer s.mu.Unlock()
	s.store(DataSources, spec.definition())
}

// AddSkillset creates or replaces a skillset.
func (s *Service) AddSkillset(spec Skillset) {
	s.lock()
	defer s.mu.Unlock()
	skills := []any{}
	for _, kind := range spec.Skills {
		skills = append(skills, object{"@odata.type": kind, "context": "/document", "inputs": []any{}, "outputs": []any{}})
	}
	s.store(Skillsets, object{"name": spec.Name, "description": nil, "skills": skills}.with(spec.Fields))
}

// AddKnowledgeSource creates or replaces a knowledge source, with its
// NAME-indexer and NAME-datasource.
func (s *Service) AddKnowledgeSource(spec KnowledgeSource) {
	s.lock()
	defer s.mu.Unlock()
	generated := spec.Indexer
	generated.Name, generated.DataSource = spec.Name+"-indexer", spec.Name+"-datasource"
	container := cmp.Or(spec.Container, spec.Name)
	s.store(DataSources, DataSource{Name: generated.DataSource, Container: container}.definition())
	s.addIndexer(generated)
	created := object{"datasource": generated.DataSource, "indexer": generated.Name, "index": generated.Name + "-index"}
	if generated.Skillset != "" {
		created["skillset"] = generated.Skillset
	}
	s.store(KnowledgeSources, object{
		"name": spec.Name, "kind": "azureBlob",
		"azureBlobParameters": object{"containerName": container, "createdResources": created},
	})
}

func (d DataSource) definition() object {
	kind := cmp.Or(d.Type, blobType)
	var changes, deletions any
	if !d.NoChangeTracking && kind != blobType {
		changes = object{"@odata.type": "#Microsoft.Azure.Search.HighWaterMarkChangeDetectionPolicy", "highWaterMarkColumnName": "_ts"}
	}
	if !d.NoDeletionPolicy {
		deletions = object{
			"@odata.type":          "#Microsoft.Azure.Search.SoftDeleteColumnDeletionDetectionPolicy",
			"softDeleteColumnName": "isDeleted", "softDeleteMarkerValue": "true",
		}
	}
	return object{
		"name": d.Name, "description": nil, "type": kind,
		"credentials":               object{"connectionString": nil},
		"container":                 object{"name": d.Container, "query": orNull(d.Folder)},
		"dataChangeDetectionPolicy": changes, "dataDeletionDetectionPolicy": deletions,
	}.with(d.Fields)
}
