package rules

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"indexgate/internal/names"
)

// readMapping returns a mapping's values by key, with those that it merges in with "<<".
// Every key must be a known one. If the node is no mapping, the error is expected.
func (f *file) readMapping(node *yaml.Node, known []string, expected string, depth int) (map[string]*yaml.Node, error) {
	node, err := f.follow(node)
	if err != nil {
		return nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, errorAt(node, "", "%s", expected)
	}
	if depth > maxMergeDepth {
		return nil, errorAt(node, "", `"<<" merges are nested more than %d deep`, maxMergeDepth)
	}
	values := map[string]*yaml.Node{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		value, err := f.follow(pair[1])
		if err != nil {
			return nil, err
		}
		if key.Value == "<<" {
			others, err := f.items(value)
			if err != nil {
				return nil, err
			}
			merged = append(merged, others...)
			continue
		}
		name, err := knownKey(key, known)
		if err != nil {
			return nil, err
		}
		if first := values[name]; first != nil {
			return nil, errorAt(key, name, `this is already set on line %d; a new rule must begin with "-"`, first.Line)
		}
		values[name] = value
	}
	for _, other := range merged {
		inherited, err := f.readMapping(other, known, expected, depth+1)
		if err != nil {
			return nil, err
		}
		for name, value := range inherited {
			if values[name] == nil {
				values[name] = value
			}
		}
	}
	return values, nil
}

// items returns the items of a list with their aliases resolved. Any other node is a list of one.
func (f *file) items(node *yaml.Node) (items []*yaml.Node, err error) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}, nil
	}
	items = make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = f.follow(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// follow resolves an alias. It counts the node towards MaxSize each time that it is read, so that
// aliases cannot make a small file stand for a huge one.
func (f *file) follow(node *yaml.Node) (*yaml.Node, error) {
	target := node
	if node.Kind == yaml.AliasNode {
		target = node.Alias
	}
	if f.expandedSize += len(target.Value) + 1; f.expandedSize > MaxSize {
		return nil, errorAt(node, "", "with its aliases written out, the file is larger than %d MiB", MaxSize>>20)
	}
	return target, nil
}

var wordSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

// knownKey returns the known key that a key spells, in any case and with any separator between its words.
func knownKey(key *yaml.Node, known []string) (string, error) {
	if slices.Contains(known, key.Value) {
		return key.Value, nil
	}
	typed := fmt.Sprintf("%.40s", key.Value)
	for _, name := range known {
		if strings.EqualFold(wordSeparators.Replace(typed), wordSeparators.Replace(name)) && typed == key.Value {
			return name, nil
		}
	}
	advice := "use " + strings.Join(known, ", ")
	if near := names.Nearest(typed, known); len(near) > 0 && typed != "" {
		advice = "did you mean " + near[0] + "?"
	} else if slices.Contains(ruleKeys, strings.ToLower(typed)) {
		advice = `it belongs in a rule, so indent it under "rules:" and "- indexers:"`
	}
	return "", errorAt(key, strings.Trim(fmt.Sprintf("%q", typed), `"`), "there is no such field; %s", advice)
}
