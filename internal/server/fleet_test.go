package server_test

import (
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
)

const goodRules = "\ufeffrules:\r\n  - indexers: tenant-*, shop-*\r\n    priority: bulk\r\n"

func TestRulesAreAppliedAndABadFileChangesNothing(t *testing.T) {
	r := newRig(t)
	r.call("GET /rules", "").want(200, `{"rules":[]}`)
	r.call("PUT /rules", goodRules).want(200, `"unmatched":["shop-*"]`)
	problem := decode[api.Problem](r.call("PUT /rules", "rules:\n  - indexers: docs\n    wieght: 4\n").want(400, "line 3", "weight"))
	if problem.Line != 3 || problem.Field == "" {
		t.Errorf("the problem is %+v", problem)
	}
	r.call("PUT /rules", "").want(400, "rules: []")

	asYAML := r.call("GET /rules", "", "Accept: application/yaml").want(200, "priority: bulk").Body.String()
	asJSON := r.call("GET /rules", "").want(200, `"priority":"bulk"`).Body.String()
	for _, file := range []string{asYAML, asJSON} {
		r.call("PUT /rules", file).want(200, `"changes":[]`)
	}
}

func TestARuleGivesThePriorityOnlyWhereATriggerNamesNone(t *testing.T) {
	r := newRig(t)
	r.call("POST /queue/pause", "").want(200)
	r.call("PUT /rules", goodRules).want(200)
	r.call("POST /triggers", `{"indexers": "tenant-1", "priority": ""}`).want(202)
	r.call("POST /triggers", `{"indexers": "tenant-2", "priority": "normal"}`).want(202)
	if waiting := r.queue().Waiting; waiting[0].Priority != budget.Bulk || waiting[1].Priority != budget.Normal {
		t.Errorf("waiting: %+v", waiting)
	}
}

func TestSettleSecondsHoldsTheRun(t *testing.T) {
	r := newRig(t)
	r.call("POST /triggers", `{"indexers": "docs", "awaited": true, "settleSeconds": 20}`).want(202, `"hold":"settling"`)
}

func TestAnIndexerSaysWhetherItIsUpToDate(t *testing.T) {
	r := newRig(t)
	r.sim.AddChange("docs", time.Minute, 15)
	r.trigger("docs")
	r.call("GET /indexers/docs", "").want(200, `"state":"running"`, `"upToDate":false`)
	r.tick(5)
	r.call("GET //Indexers/DOCS/", "").want(200, `"indexer":"docs"`, `"upToDate":true`, `"documentsProcessed":15`)
	r.call("GET /indexers/tenant-1", "").want(200, `"state":"idle"`, `"lastRun":null`)
	r.call("GET /indexers/dcos", "").want(404, "did you mean docs", `"field":"name"`)
}
