package main

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestDemoPlaysEveryAct(t *testing.T) {
	var out strings.Builder
	if err := play(t.Context(), &out, searchsim.Config{}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, want := range []string{"Exit code 0.", "Exit code 3.", "waiting:", "running:", "succeeded:", "1 run processed 10 documents, and none of them twice", "a run starts", "rule 2 (noisy) caps"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the demo never says %q:\n%s", want, &out)
		}
	}
}

func TestDemoFailsWhenAnActGoesOtherwise(t *testing.T) {
	for act, service := range map[string]searchsim.Config{
		"act 1:": {Quota: time.Minute},
		"act 2:": {NoQuota: true},
		"act 3:": {RefillDelay: 5 * time.Hour},
		"act 4:": {RefillDelay: 70 * time.Minute},
	} {
		var out strings.Builder
		if err := play(t.Context(), &out, service); err == nil || !strings.HasPrefix(err.Error(), act) {
			t.Errorf("got %v, want a failure in %s\n%s", err, act, &out)
		}
	}
}
