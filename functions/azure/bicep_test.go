//go:build peers

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"indexgate/internal/function/eventqueue"
	"indexgate/internal/store/table"
	"indexgate/internal/testkit/peers"
)

// template is what Bicep compiles, with the parts that the code relies on. Most values are ARM expressions.
type template struct {
	text       string
	Parameters map[string]struct {
		Type         string
		DefaultValue json.RawMessage
	}
	Variables struct {
		Roles  map[string]string
		Alerts []struct {
			Condition      string
			Minutes        int
			FiresOnSilence bool
		}
	}
	Resources []struct {
		Type, Name, Scope string
		Properties        struct {
			RoleDefinitionID, PrincipalID string
			AllowSharedKeyAccess          *bool
			Filter                        struct{ IncludedEventTypes []string }
		}
	}
}

func compile(t *testing.T) template {
	t.Helper()
	var warnings bytes.Buffer
	build := exec.CommandContext(t.Context(), peers.Tool(t, "bicep"), "build", "main.bicep", "--stdout", "--no-restore")
	build.Stderr = &warnings
	output, err := build.Output()
	if err != nil || warnings.Len() > 0 { // A misspelt property is only a warning.
		t.Fatalf("bicep ended with %v:\n%s", err, &warnings)
	}
	compiled := template{text: string(output)}
	if err := json.Unmarshal(output, &compiled); err != nil {
		t.Fatal(err)
	}
	return compiled
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(peers.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// matches returns the distinct texts that the pattern's first group captures, sorted.
func matches(pattern, text string) []string {
	found := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found[match[1]] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func TestTheBicepFile(t *testing.T) {
	compiled := compile(t)
	for name, test := range map[string]func(*testing.T, template){
		"sets what the code reads":            setsWhatTheCodeReads,
		"grants just what the code needs":     grantsWhatTheCodeNeeds,
		"stores no key":                       storesNoKey,
		"subscribes to the events that count": subscribesToChanges,
		"has the Lambda's alarms":             hasTheLambdasAlarms,
	} {
		t.Run(name, func(t *testing.T) { test(t, compiled) })
	}
}

func setsWhatTheCodeReads(t *testing.T, compiled template) {
	env := map[string]string{"AZURE_SEARCH_ENDPOINT": "my-search", "INDEXGATE_TOKEN": token, "INDEXGATE_STORAGE": "mystorage"}
	read := map[string]bool{}
	if _, err := readSettings(func(name string) string { read[name] = true; return env[name] }); err != nil {
		t.Fatal(err)
	}
	set := matches(`['"]((?:INDEXGATE|AZURE)_[A-Z_]+)['"]`, compiled.text)
	for _, name := range set {
		if !read[name] {
			t.Errorf("the file sets %s, which the code does not read", name)
		}
	}
	for name := range read {
		if !strings.HasPrefix(name, "INDEXGATE_") {
			continue // The rest are other ways of signing in.
		}
		if !slices.Contains(set, name) && name != "INDEXGATE_TICK" { // The alerts count on a tick each minute.
			t.Errorf("the code reads %s, which the file does not set", name)
		}
		if !strings.Contains(usage, "  "+name+" ") {
			t.Errorf("the usage text does not describe %s", name)
		}
	}
}

func grantsWhatTheCodeNeeds(t *testing.T, compiled template) {
	const queue = "blob-events"
	if !strings.Contains(readFile(t, "functions/azure/main.bicep"), "'INDEXGATE_EVENTS_QUEUE', value: storage::queues::events.name") {
		t.Error("the app is not given the queue on which it has the role")
	}
	want := []string{
		"app: AcrPull on registries",
		"app: Search Service Contributor on searchServices",
		"app: " + eventqueue.Role + " on queues " + queue,
		"app: " + eventqueue.PoisonRole + " on queues " + queue + eventqueue.PoisonSuffix,
		"app: " + table.Role + " on tables " + tableName,
		"topic: Storage Queue Data Message Sender on storageAccounts",
	}
	var got []string
	for _, r := range compiled.Resources {
		if r.Type != "Microsoft.Authorization/roleAssignments" {
			continue
		}
		holder := "app"
		if strings.Contains(r.Properties.PrincipalID, "systemTopics") {
			holder = "topic"
		}
		role := matches(`variables\('roles'\)(?:\['|\.)([\w ]+)`, r.Properties.RoleDefinitionID)
		scope := slices.Concat(matches(`(\w+)/\{\d\}',`, r.Scope), matches(`'default', '([\w-]+)'`, r.Scope))
		got = append(got, fmt.Sprintf("%s: %s on %s", holder, strings.Join(role, " "), strings.Join(scope, " ")))
	}
	if slices.Sort(got); !slices.Equal(want, got) {
		t.Errorf("-needed +granted:\n%s", cmp.Diff(want, got))
	}
}

func storesNoKey(t *testing.T, compiled template) {
	for _, r := range compiled.Resources {
		if allows := r.Properties.AllowSharedKeyAccess; r.Type == "Microsoft.Storage/storageAccounts" && (allows == nil || *allows) {
			t.Error("the storage account accepts keys")
		}
	}
	lookups := regexp.MustCompile(`(guid\()?list\w+\(resourceId\('([^']+)'`).FindAllStringSubmatch(compiled.text, -1)
	for _, lookup := range lookups {
		if lookup[1] == "" || lookup[2] != "Microsoft.Storage/storageAccounts" {
			t.Errorf("a key is used for more than the hash that makes a token: %s", lookup[0])
		}
	}
	for _, name := range []string{"token", "readToken", "webhookToken", "notifyUrl"} {
		if p := compiled.Parameters[name]; !strings.EqualFold(p.Type, "securestring") || string(p.DefaultValue) != `""` {
			t.Errorf("the parameter %s is a %s with the default %s", name, p.Type, p.DefaultValue)
		}
	}
}

func subscribesToChanges(t *testing.T, compiled template) {
	var subscribed []string
	for _, r := range compiled.Resources {
		for _, kind := range r.Properties.Filter.IncludedEventTypes {
			subscribed = append(subscribed, strings.ToLower(kind))
		}
	}
	if diff := cmp.Diff(matches(`"(microsoft\.storage\.\w+)"`, readFile(t, "internal/webhook/blobs.go")), subscribed); diff != "" {
		t.Errorf("-routed +subscribed:\n%s", diff)
	}
}

func hasTheLambdasAlarms(t *testing.T, compiled template) {
	var lambda struct {
		Parameters map[string]struct {
			Default string `yaml:"Default"`
		} `yaml:"Parameters"`
		Resources map[string]struct {
			Type       string `yaml:"Type"`
			Properties struct {
				Metric     string `yaml:"MetricName"`
				Comparison string `yaml:"ComparisonOperator"`
				Threshold  string `yaml:"Threshold"`
				Period     int    `yaml:"Period"`
				Periods    int    `yaml:"EvaluationPeriods"`
				Missing    string `yaml:"TreatMissingData"`
			} `yaml:"Properties"`
		} `yaml:"Resources"`
	}
	if err := yaml.Unmarshal([]byte(readFile(t, "template.yaml")), &lambda); err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for name, r := range lambda.Resources {
		if r.Type != "AWS::CloudWatch::Alarm" || name == "ScheduledTriggersAlarm" { // Only the Lambda has scheduled events.
			continue
		}
		p := r.Properties
		condition := fmt.Sprint(map[string]string{"LessThanThreshold": "< ", "GreaterThanThreshold": "> "}[p.Comparison], p.Threshold)
		if parameter, ok := lambda.Parameters[p.Threshold]; ok {
			condition = strings.Replace(condition, p.Threshold, parameter.Default, 1)
		}
		if p.Missing == "breaching" && condition == "< 1" {
			condition = "never > 0"
		}
		want = append(want, fmt.Sprintf("%s %s in %d minutes", p.Metric, condition, p.Period*p.Periods/60))
	}
	for _, alert := range compiled.Variables.Alerts {
		parts := regexp.MustCompile(`tolong\(tick\.(\w+)\) ([<>]) (?:(\d+)|\{0\}', parameters\('(\w+)'\))`).FindStringSubmatch(alert.Condition)
		if parts == nil {
			t.Fatalf("the condition %s has another form", alert.Condition)
		}
		condition := parts[2] + " " + parts[3] + string(compiled.Parameters[parts[4]].DefaultValue)
		if alert.FiresOnSilence {
			condition = "never " + condition
		}
		got = append(got, fmt.Sprintf("%s %s in %d minutes", parts[1], condition, alert.Minutes))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(want, got) {
		t.Errorf("-Lambda +Azure:\n%s", cmp.Diff(want, got))
	}
}
