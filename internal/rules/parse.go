package rules

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"indexgate/internal/names"
)

// The limits on a file. The largest service holds 3,000 indexers, with names of up to 128 characters.
const (
	// MaxSize is the most bytes in a file. It also limits the file with every YAML alias written out.
	MaxSize = 2 << 20
	// MaxPatterns is the most names and globs in all the rules together.
	MaxPatterns = 20_000
	// MaxStoredSize is the most bytes that the rules may take as JSON compressed with gzip at its
	// default level. That is 400,000 bytes in base64, and a DynamoDB item holds 409,600.
	MaxStoredSize = 300_000

	maxMergeDepth = 8
)

// Error is a fault in a rules file.
type Error struct {
	Line    int    // counted from 1; zero if the fault is in the file as a whole
	Field   string // empty if the fault is in no one field
	Problem string
}

func (e *Error) Error() string {
	text := e.Problem
	if e.Field != "" {
		text = e.Field + ": " + text
	}
	if e.Line > 0 {
		text = fmt.Sprintf("line %d: %s", e.Line, text)
	}
	return text
}

func errorAt(node *yaml.Node, field, format string, args ...any) error {
	return &Error{Line: node.Line, Field: field, Problem: fmt.Sprintf(format, args...)}
}

// Parse reads a rules file in YAML or JSON. Any error is an *Error. An empty file is one, because it is
// more often a slip than a wish to remove every rule; "rules: []" does that.
func Parse(data []byte) (Set, error) {
	f, err := readFile(data)
	if err != nil {
		return Set{}, err
	}
	set := newSet(f.rules)
	if !set.storable() {
		return Set{}, &Error{Problem: fmt.Sprintf("the rules are too large to store (the limit is %d KB once compressed); use globs in place of long lists of names", MaxStoredSize/1000)}
	}
	return set, nil
}

// storable reports whether the rules fit in a store, and can be read again once they are written out.
func (s Set) storable() bool {
	plain, _ := json.Marshal(s) // no field can fail to marshal
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(plain) // a buffer cannot fail
	_ = w.Close()
	return packed.Len() <= MaxStoredSize && max(len(plain), len(s.YAML())) <= MaxSize
}

// file is a rules file as it is being read.
type file struct {
	text     []byte     // in UTF-8, with no byte-order mark
	document *yaml.Node // the whole of the text
	list     *yaml.Node // the list of rules in the document
	rules    []rule

	expandedSize, patterns int // read so far
}

const howToClear = `to remove every rule, write "rules: []"`

// ErrEmpty is the error for a file that has only comments, or nothing at all.
var ErrEmpty error = &Error{Problem: "the file is empty; " + howToClear}

func readFile(data []byte) (*file, error) {
	if len(data) > MaxSize {
		return nil, &Error{Problem: fmt.Sprintf("the file is larger than %d MiB", MaxSize>>20)}
	}
	text, err := toUTF8(data)
	if err != nil {
		return nil, &Error{Problem: "the file is not text: " + err.Error()}
	}
	f := &file{text: text}
	if f.document, err = onlyDocument(text); err != nil {
		return nil, err
	}
	if f.list, err = f.findList(f.document.Content[0]); err != nil {
		return nil, err
	}
	for _, item := range f.list.Content {
		r, err := f.readRule(item)
		if err != nil {
			return nil, err
		}
		f.rules = append(f.rules, r)
	}
	return f, nil
}

// toUTF8 also turns no-break spaces, which come with text copied from a web page, into the spaces that YAML needs.
func toUTF8(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")), err
}

// onlyDocument returns the one YAML document that is not empty.
func onlyDocument(text []byte) (*yaml.Node, error) {
	var found *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && found == nil:
			return nil, ErrEmpty
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, syntaxError(text, err)
		case len(document.Content) == 0 || isEmpty(document.Content[0]):
		case found != nil:
			return nil, errorAt(&document, "", `a second YAML document begins here; put all the rules in one list, with no "---" between them`)
		default:
			found = &document
		}
	}
}

func syntaxError(text []byte, err error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Problem: fmt.Sprintf("the file is not valid YAML or JSON: %.200s", err)}
	}
	e := &Error{Line: fault.Mark.Line, Problem: fmt.Sprintf("this is not valid YAML or JSON: %.200s", fault.Message)}
	if lines := strings.Split(string(text), "\n"); e.Line >= 1 && e.Line <= len(lines) {
		switch line := lines[e.Line-1]; {
		case strings.Contains(line, "\t"):
			e.Problem += "; indent with spaces, not tabs"
		case strings.Contains(line, " *") || strings.Contains(line, "[*") || strings.Contains(line, "]*"):
			e.Problem += `; a glob that begins with * or [ needs quotes, as in "*-sql"`
		}
	}
	return e
}

func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.ShortTag() == "!!null" || strings.TrimSpace(node.Value) == "")
}

// findList returns the list of rules, which is either under "rules" or the whole document.
func (f *file) findList(root *yaml.Node) (*yaml.Node, error) {
	if root.Kind == yaml.SequenceNode {
		return root, nil
	}
	values, err := f.readMapping(root, []string{"rules", "$schema"}, `the file must begin with "rules:", followed by a list of rules`, 0)
	if err != nil {
		return nil, err
	}
	switch list := values["rules"]; {
	case list == nil || isEmpty(list):
		return nil, errorAt(root, "rules", "there is no list of rules; %s", howToClear)
	case list.Kind != yaml.SequenceNode:
		return nil, errorAt(list, "rules", `this must be a list, in which each rule begins with "- indexers:"`)
	default:
		return list, nil
	}
}

// ruleKeys are the keys that a rule may have.
var ruleKeys = func() []string {
	keys := []string{"indexers"}
	for _, f := range fields {
		keys = append(keys, f.name)
	}
	return keys
}()

func (f *file) readRule(node *yaml.Node) (r rule, err error) {
	values, err := f.readMapping(node, ruleKeys, `a rule must be a set of fields, such as "indexers: tenant-*" and "every: 15m"`, 0)
	if err != nil {
		return r, err
	}
	if values["indexers"] == nil {
		return r, errorAt(node, "indexers", `this field is missing; name the rule's indexers, or write "*" in quotes for all of them`)
	}
	if r.Indexers, err = f.readPatterns(values["indexers"]); err != nil {
		return r, err
	}
	for _, field := range fields {
		switch value := values[field.name]; {
		case value == nil:
		case isEmpty(value):
			return r, errorAt(value, field.name, "the value is missing")
		case value.Kind != yaml.ScalarNode:
			return r, errorAt(value, field.name, "this takes a single value")
		default:
			if err := field.set(&r.settings, strings.TrimSpace(value.Value)); err != nil {
				return r, errorAt(value, field.name, "%v", err)
			}
		}
	}
	return r, nil
}

// readPatterns reads a list of names and globs, or a string that holds several.
func (f *file) readPatterns(node *yaml.Node) ([]string, error) {
	items, err := f.items(node)
	if err != nil {
		return nil, err
	}
	var all []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return nil, errorAt(item, "indexers", "this must be a name or a glob")
		}
		if isEmpty(item) {
			continue
		}
		patterns, err := names.ParsePatterns(item.Value)
		if err != nil {
			return nil, errorAt(item, "indexers", "%v", err)
		}
		if f.patterns += len(patterns); f.patterns > MaxPatterns {
			return nil, errorAt(item, "indexers", "the file has more than %d names and globs; use a glob such as tenant-*", MaxPatterns)
		}
		all = append(all, patterns...)
	}
	// Reading them again as one list drops the repeats, and holds it to the limit on one list.
	all, err = names.ParsePatterns(strings.Join(all, ",") + ",")
	if err != nil {
		return nil, errorAt(node, "indexers", "%v", err)
	} else if len(all) == 0 {
		return nil, errorAt(node, "indexers", "this names no indexer")
	}
	return all, nil
}
