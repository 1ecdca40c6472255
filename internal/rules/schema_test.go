package rules

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaPath = "../../rules.schema.json"

func TestTheSchemaHasTheParsersFields(t *testing.T) {
	var schema struct {
		Definitions struct {
			Rule struct {
				Properties map[string]struct{ Examples []string }
			}
		}
	}
	data, err := os.ReadFile(schemaPath)
	if err != nil || json.Unmarshal(data, &schema) != nil {
		t.Fatal("the schema cannot be read: ", err)
	}
	properties := schema.Definitions.Rule.Properties
	if got, want := slices.Sorted(maps.Keys(properties)), slices.Sorted(slices.Values(ruleKeys)); !slices.Equal(got, want) {
		t.Errorf("the schema has %q, and the parser %q", got, want)
	}
	for _, f := range fields {
		for _, example := range properties[f.name].Examples {
			if err := f.set(&settings{}, example); err != nil {
				t.Errorf("the example of %s is refused: %v", f.name, err)
			}
		}
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	for member, valid := range map[string]bool{
		`"every": "15m"`: true, `"every": "7 days"`: true, `"every": "PT1H"`: true, `"every": "none"`: true, `"every": 15`: false, `"every": "soon"`: false,
		`"start": "2027-01-31T03:00:00.5+01:00"`: true, `"start": "none"`: true, `"start": "2027-01-31"`: false,
		`"priority": "bulk"`: true, `"priority": "high"`: false,
		`"weight": 0.01`: true, `"weight": 1000`: true, `"weight": 0.009`: false, `"weight": 1001`: false,
		`"daily-cap": "1h30m"`: true, `"daily-cap": "none"`: true, `"daily-cap": 0`: false,
		`"settle": 0`: true, `"settle": "default"`: true, `"settle": 30`: false,
		`"paused": false`: true, `"paused": 2`: false,
		`"azure-schedule": "24h from 0001-01-01T00:00:00Z"`: true, `"azure-schedule": "24h"`: false,
		`"colour": "red"`: false,
	} {
		text := `{"rules": [{"indexers": "a", ` + member + `}]}`
		set, parseErr := Parse([]byte(text))
		if schemaErr := validate(text); (parseErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("%s: the parser says %v, and the schema %v", member, parseErr, schemaErr)
		}
		if written, _ := json.Marshal(set); validate(string(written)) != nil {
			t.Errorf("the schema refuses what is written: %s", written)
		}
	}
}
