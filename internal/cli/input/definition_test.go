package input

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"indexgate/internal/cli/console"
	"indexgate/internal/cli/result"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
)

func TestActionFileAndManualFollowTheDefinition(t *testing.T) {
	type input struct{ Description, Default string }
	var action struct{ Inputs, Outputs map[string]input }
	file, err := os.ReadFile("../../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(file, &action)
	}
	manual, unread := os.ReadFile("../../../docs/action.md")
	line, unparsed := Parse([]string{"check"}, console.Runner{}, io.Discard, io.Discard)
	if err != nil || unread != nil || unparsed != nil {
		t.Fatal(err, unread, unparsed)
	}

	inputs, rows := map[string]input{}, []string{}
	for _, flag := range line.parsed.Flags() {
		if flag.Group == nil {
			continue
		}
		inputs[flag.Name] = input{flag.Help, flag.Default}
		row := "\n| `" + flag.Name + "` |"
		if flag.Default != "" {
			row += " `" + flag.Default + "` |"
		}
		rows = append(rows, row)
	}
	delete(action.Inputs, "github-token") // Only the launcher reads it.
	if diff := cmp.Diff(inputs, action.Inputs); diff != "" {
		t.Errorf("the inputs of action.yml (-want +got):\n%s", diff)
	}
	var outputs []string
	for _, o := range result.New().Outputs("", "") {
		outputs, rows = append(outputs, o.Name), append(rows, "\n| `"+o.Name+"` |")
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(outputs)), slices.Sorted(maps.Keys(action.Outputs))); diff != "" {
		t.Errorf("the outputs of action.yml (-want +got):\n%s", diff)
	}
	for _, row := range rows {
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/action.md has no row %q", row)
		}
	}
}
