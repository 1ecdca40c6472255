package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"indexgate/internal/entra"
	"indexgate/internal/function"
	"indexgate/internal/function/host"
	"indexgate/internal/search"
	"indexgate/internal/store/dynamo"
	"indexgate/internal/testkit/peers"
)

// resource holds the properties that the code relies on. The decoder drops tags such as !Ref.
type resource struct {
	Properties struct {
		Environment struct {
			Variables map[string]string `yaml:"Variables"`
		} `yaml:"Environment"`
		Policies []struct {
			Document struct {
				Statements []yaml.Node `yaml:"Statement"`
			} `yaml:"PolicyDocument"`
		} `yaml:"Policies"`
		CodeURI    string              `yaml:"CodeUri"`
		Timeout    int                 `yaml:"Timeout"`
		KeySchema  []map[string]string `yaml:"KeySchema"`
		Namespace  string              `yaml:"Namespace"`
		MetricName string              `yaml:"MetricName"`
		Dimensions []map[string]string `yaml:"Dimensions"`
	} `yaml:"Properties"`
}

type statement struct {
	Actions   []string                        `yaml:"Action"`
	Resource  yaml.Node                       `yaml:"Resource"`
	Condition map[string]map[string]yaml.Node `yaml:"Condition"`
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(peers.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func resources(t *testing.T) map[string]resource {
	t.Helper()
	var template struct {
		Resources map[string]resource `yaml:"Resources"`
	}
	if err := yaml.Unmarshal([]byte(readFile(t, "template.yaml")), &template); err != nil {
		t.Fatal(err)
	}
	return template.Resources
}

// grants returns the role's statements by action.
func grants(t *testing.T) map[string]statement {
	t.Helper()
	byAction := map[string]statement{}
	for _, policy := range resources(t)["Role"].Properties.Policies {
		for _, node := range policy.Document.Statements {
			if node.Tag == "!If" {
				node = *node.Content[1]
			}
			var s statement
			if err := node.Decode(&s); err != nil {
				t.Fatal(err)
			}
			for _, action := range s.Actions {
				byAction[action] = s
			}
		}
	}
	return byAction
}

// values lists the scalars of a node, at any depth.
func values(node yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		return []string{node.Value}
	}
	var all []string
	for _, child := range node.Content {
		all = append(all, values(*child)...)
	}
	return all
}

func TestTheTemplateSetsWhatTheCodeReads(t *testing.T) {
	r, read := newRig(t), map[string]bool{}
	r.platform.getenv = func(name string) string {
		read[name] = true
		return r.env[name]
	}
	if _, err := start(t.Context(), r.platform); err != nil {
		t.Fatal(err)
	}
	set, manual := resources(t)["Function"].Properties.Environment.Variables, readFile(t, "docs/settings.md")
	for name := range set {
		if !read[name] {
			t.Errorf("the template sets %s, which the code does not read", name)
		}
		if slices.Contains(secretSettings[:], name) {
			t.Errorf("the template puts the secret %s in the environment", name)
		}
	}
	for name := range read {
		if !strings.HasPrefix(name, "AWS_") && set[name] == "" && set[name+arnSuffix] == "" {
			t.Errorf("the code reads %s, which the template does not set", name)
		}
		if !strings.HasPrefix(name, "AWS_") && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/settings.md does not describe %s", name)
		}
	}
}

func TestTheRoleAllowsJustWhatTheCodeCalls(t *testing.T) {
	called := map[string]bool{ // Lambda calls these for the function.
		"logs:CreateLogStream": true, "logs:PutLogEvents": true, "sqs:ReceiveMessage": true, "sqs:DeleteMessage": true, "sqs:GetQueueAttributes": true,
	}
	call := regexp.MustCompile(`&(\w+)\.(\w+)Input\{`)
	for _, dir := range []string{"functions/lambda", "internal/store/dynamo"} {
		files, _ := os.ReadDir(filepath.Join(peers.Root(), dir))
		for _, file := range files {
			if name := file.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				for _, match := range call.FindAllStringSubmatch(readFile(t, dir+"/"+name), -1) {
					called[match[1]+":"+match[2]] = true
				}
			}
		}
	}
	allowed := grants(t)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(called)), slices.Sorted(maps.Keys(allowed))); diff != "" {
		t.Errorf("-called +allowed:\n%s", diff)
	}
	for action, s := range allowed {
		if slices.Contains(values(s.Resource), "*") && len(s.Condition) == 0 {
			t.Errorf("%s is allowed on everything", action)
		}
	}
	readable := values(allowed["secretsmanager:GetSecretValue"].Resource)
	for name, secret := range resources(t)["Function"].Properties.Environment.Variables {
		if strings.HasSuffix(name, arnSuffix) && !slices.Contains(readable, secret) {
			t.Errorf("the role cannot read the secret of %s", name)
		}
	}
}

func TestTheRoleAllowsTheAssertionOfEachCloud(t *testing.T) {
	want := map[string][]string{"sts:SigningAlgorithm": {assertionAlgorithm}, "sts:DurationSeconds": {strconv.Itoa(assertionSeconds)}}
	for _, host := range []string{"s.search.windows.net", "s.search.azure.us", "s.search.azure.cn"} {
		endpoint, err := search.ParseEndpoint(host)
		if err != nil {
			t.Fatal(err)
		}
		want["sts:IdentityTokenAudience"] = append(want["sts:IdentityTokenAudience"], entra.Audience(endpoint))
	}
	got := map[string][]string{}
	for _, keys := range grants(t)["sts:GetWebIdentityToken"].Condition {
		for key, node := range keys {
			got[key] = values(node)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheTableHasTheStoresKeys(t *testing.T) {
	want := []map[string]string{
		{"AttributeName": dynamo.PartitionKey, "KeyType": "HASH"}, {"AttributeName": dynamo.SortKey, "KeyType": "RANGE"},
	}
	if diff := cmp.Diff(want, resources(t)["Table"].Properties.KeySchema); diff != "" {
		t.Error(diff)
	}
}

func TestATickGetsAsLongAsOnTheOtherHosts(t *testing.T) {
	timeout := time.Duration(resources(t)["Function"].Properties.Timeout) * time.Second
	if got := timeout - replyReserve - function.NotifyLimit; got != host.TickLimit {
		t.Errorf("a tick gets %s, want %s", got, host.TickLimit)
	}
}
