package searchsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Collection is a kind of object, as the REST API's paths spell it.
type Collection string

// The collections.
const (
	Indexers         Collection = "indexers"
	DataSources      Collection = "datasources"
	Skillsets        Collection = "skillsets"
	KnowledgeSources Collection = "knowledgesources"
)

const etagField = "@odata.etag"

// object is a JSON object. Definitions have no fixed type, because the service
// must keep fields that it does not know.
type object map[string]any

type definition struct {
	fields object // with its secrets
	shown  object // without
	etag   string
}

type collection struct {
	noun   string // as errors spell it
	byName map[string]*definition
	names  []string // sorted
}

func newCollections() map[Collection]*collection {
	all := map[Collection]*collection{
		Indexers: {noun: "Indexer"}, DataSources: {noun: "Data source"},
		Skillsets: {noun: "Skillset"}, KnowledgeSources: {noun: "Knowledge source"},
	}
	for _, c := range all {
		c.byName = map[string]*definition{}
	}
	return all
}

// Definition is the indexer's stored JSON, secrets included, or nil if it does not exist.
func (s *Service) Definition(name string) json.RawMessage {
	s.lock()
	defer s.mu.Unlock()
	if d := s.collections[Indexers].byName[name]; d != nil {
		return encode(d.fields)
	}
	return nil
}

// Delete removes an object, if it exists.
func (s *Service) Delete(from Collection, name string) {
	s.lock()
	defer s.mu.Unlock()
	s.delete(from, name)
}

func (s *Service) delete(from Collection, name string) {
	c := s.collections[from]
	i, found := slices.BinarySearch(c.names, name)
	if !found {
		return
	}
	c.names = slices.Delete(c.names, i, i+1)
	delete(c.byName, name)
	if from == Indexers {
		s.retire(s.indexers[name])
	}
}

func (s *Service) store(in Collection, fields object) {
	c := s.collections[in]
	name, _ := fields["name"].(string)
	if i, found := slices.BinarySearch(c.names, name); !found {
		c.names = slices.Insert(c.names, i, name)
	}
	s.etags++
	d := &definition{fields: fields, etag: fmt.Sprintf(`"0x8D%013X"`, s.etags)}
	redaction := s.cfg.Secrets
	if in == DataSources {
		redaction = SecretsNull
	}
	d.shown = redaction.hideIn(fields)
	d.shown[etagField] = d.etag
	c.byName[name] = d
}

// with adds the fields of a JSON object that a test wrote.
func (o object) with(fields string) object {
	if fields == "" {
		return o
	}
	extra, err := decodeObject([]byte(fields))
	if err != nil {
		panic(fmt.Sprintf("searchsim: Fields of %q: %v", o["name"], err))
	}
	maps.Copy(o, extra)
	return o
}

func decodeObject(data []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // numbers come back as they were written
	var o object
	err := decoder.Decode(&o)
	return o, err
}

// encode is for values that this package built or decoded, which always encode.
func encode(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Sprintf("searchsim: %v", err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
