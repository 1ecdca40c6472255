//go:build peers

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/testkit/peers"
)

// translate does to the template what CloudFormation's transform does, after `sam deploy` has uploaded the code.
const translate = `
import json
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

template = yaml_parse(open("template.yaml").read())
template["Resources"]["Function"]["Properties"]["CodeUri"] = "s3://bucket/code.zip"
print(json.dumps(Translator({}, Parser()).translate(template, {})))
`

func runTool(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), peers.Tool(t, name), args...)
	cmd.Dir, cmd.Stderr = peers.Root(), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true"}
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", name, err, output, &stderr)
	}
	return output
}

func TestCfnLintAcceptsTheTemplate(t *testing.T) {
	runTool(t, "cfn-lint", "--template", "template.yaml")
}

func TestSAMMakesAPublicURLTwoSchedulesAndAQueueTrigger(t *testing.T) {
	var stack struct {
		Resources map[string]struct {
			Type       string
			Properties struct{ Action, Name json.RawMessage }
		}
	}
	if err := json.Unmarshal(runTool(t, "python", "-c", translate), &stack); err != nil {
		t.Fatal(err)
	}
	got := map[string]int{}
	for id, r := range stack.Resources {
		switch r.Type {
		case "AWS::Lambda::Permission":
			got[string(r.Properties.Action)]++
		case "AWS::Lambda::Function", "AWS::Lambda::Url", "AWS::Lambda::EventInvokeConfig", "AWS::Lambda::EventSourceMapping", "AWS::Scheduler::Schedule":
			got[r.Type]++
		}
		if r.Properties.Name != nil {
			t.Errorf("%s has a fixed name, so a second stack would clash with the first", id)
		}
	}
	want := map[string]int{
		"AWS::Lambda::Function": 1, "AWS::Lambda::Url": 1, "AWS::Lambda::EventInvokeConfig": 1, "AWS::Scheduler::Schedule": 2,
		"AWS::Lambda::EventSourceMapping": 1, `"lambda:InvokeFunctionUrl"`: 1, `"lambda:InvokeFunction"`: 1,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// SAM copies CodeUri, runs make there, and reuses the result for as long as that folder is unchanged.
func TestSAMBuildsFromAFolderThatHoldsEverySource(t *testing.T) {
	code, artifacts := filepath.Join(peers.Root(), resources(t)["Function"].Properties.CodeURI), t.TempDir()
	if _, err := os.Stat(filepath.Join(code, "go.mod")); err != nil {
		t.Fatalf("a change elsewhere in the module would be missed: %v", err)
	}
	build := exec.CommandContext(t.Context(), "make", "-C", code, "build-Function", "ARTIFACTS_DIR="+artifacts, "LAMBDA_ARCH="+runtime.GOARCH)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if output, err := exec.CommandContext(t.Context(), filepath.Join(artifacts, "bootstrap"), "--version").Output(); string(output) != "indexgate dev\n" {
		t.Errorf("the binary printed %q, with error %v", output, err)
	}
}
