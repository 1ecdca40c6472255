package cli_test

import (
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestARunThatProcessesNothingDoesNotEraseFailedDocuments(t *testing.T) {
	onBothPaths(t, searchsim.Config{}, func(r *rig) {
		r.sim.Script("docs", searchsim.Outcome{FailedDocuments: 11, Errors: []searchsim.ItemError{{
			Key: "a.pdf", Message: "Could not execute skill.", Name: "Enrichment.AzureOpenAIEmbeddingSkill.embed", Details: "Web Api response status: 'TooManyRequests'",
		}}})
		for range 2 {
			r.run(nil).want(0, "outcome=partial", "documents-failed=11").
				says("::warning::docs: 11 documents failed", "running again will not fix", "embed", "TooManyRequests").summarizes("a.pdf", "embed", "TooManyRequests")
		}
		r.sim.AddChange("docs", time.Minute, 11)
		r.run(nil).want(0, "outcome=succeeded", "documents-failed=0")
	})
}

func TestAFailedRunShowsItsItemErrorsDetails(t *testing.T) {
	onBothPaths(t, searchsim.Config{}, func(r *rig) {
		r.sim.Script("docs", searchsim.Outcome{Status: "persistentFailure", Message: "Too many items failed.", Errors: []searchsim.ItemError{{
			Key: "a.pdf", Message: "Could not execute skill.", Name: "Enrichment.WebApiSkill.translate", Details: "The key has expired.",
		}}})
		r.run(nil).want(1, "outcome=failed").says("::error::docs failed: ", "Too many items failed", "translate", "The key has expired")
	})
}

func TestWarningsAreCountedAndShown(t *testing.T) {
	onBothPaths(t, searchsim.Config{}, func(r *rig) {
		warning := searchsim.Warning{Key: "big.pdf", Message: "Truncated extracted text.", Name: "DocumentExtraction.azureblob"}
		r.sim.Script("docs", searchsim.Outcome{Warnings: []searchsim.Warning{warning, warning, warning}})
		e := r.run(nil).want(0, "outcome=succeeded", "document-warnings=3").
			says("::warning::docs: Azure gave 3 warnings", "Truncated extracted text", "DocumentExtraction").summarizes("| 100 | 0 | 3 |", "| docs | big.pdf | ")
		contains(r.T, e.outputs["result"], `"document-warnings":3,"warnings":[{"key":"big.pdf"`)
		r.run(nil).want(0, "document-warnings=0")
	})
}

func TestAFullPassThatFindsNothingWarns(t *testing.T) {
	onBothPaths(t, searchsim.Config{}, func(r *rig) {
		r.sim.AddIndexer(searchsim.Indexer{Name: "empty", Overhead: 5 * time.Second})
		r.run(with{"indexers": "empty", "reset": "true"}).want(0, "outcome=succeeded").says("::warning::empty: the full pass found no documents")
		r.run(with{"indexers": "empty"}).want(0).omits("::warning::")
	})
}

func TestAServiceThatAnswersIn11SecondsWorks(t *testing.T) {
	onBothPaths(t, searchsim.Config{Latency: 11 * time.Second}, func(r *rig) {
		r.check(with{"indexers": "d*"}).want(0, "allowed=true")
		r.run(with{"indexers": "d*", "reset": "true"}).want(0, "outcome=succeeded")
		r.wantRuns("docs", 1)
		if resets := r.sim.Resets("docs"); len(resets) != 1 {
			r.Errorf("resets: %v", resets)
		}
	})
}
