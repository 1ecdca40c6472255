package searchsim_test

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestPutReplacesTheDefinition(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.AddIndexer(searchsim.Indexer{Name: "docs", Fields: `{"future":{"n":12345678901234567890},"dropped":1}`})
	before := r.send("GET", docs, "")
	etag := before.header.Get("ETag")
	edited := strings.NewReplacer(`"schedule":null`, `"schedule":{"interval":"PT24H","startTime":"2027-03-01T05:00:00Z"}`, `"dropped":1,`, "").Replace(before.body)

	after := r.send("PUT", docs, edited, "If-Match", etag, "Prefer", "return=representation")
	equal(t, "PUT", after.code, 200)
	contains(t, after.body, `"interval":"P1D"`)
	contains(t, after.body, `"future":{"n":12345678901234567890}`)
	equal(t, "keeps what was not sent", strings.Contains(after.body, "dropped"), false)
	equal(t, "stale etag", r.send("PUT", docs, before.body, "If-Match", etag).code, 412)
	equal(t, "stale DELETE", r.send("DELETE", docs, "", "If-Match", etag).code, 412)
	equal(t, "no Prefer", r.send("PUT", docs, after.body, "If-Match", after.header.Get("ETag")).code, 204)

	r.elapsed = 6 * time.Hour
	equal(t, "runs", len(r.Runs()), 1)
	equal(t, "scheduled", r.status().LastResult.StartTime, midnight.Add(5*time.Hour+4*time.Second))
}

func TestPutCreatesAndMayStartARun(t *testing.T) {
	r := newRig(t, searchsim.Config{PutStartsRun: true})
	const body = `{"name":"new","dataSourceName":"d","targetIndexName":"i"}`
	equal(t, "If-Match on nothing", r.send("PUT", "/indexers/new", body, "If-Match", "*").code, 412)
	equal(t, "created", r.send("PUT", "/indexers/new", body, "If-None-Match", "*").code, 201)
	equal(t, "exists", r.send("PUT", "/indexers/new", body, "If-None-Match", "*").code, 412)
	r.elapsed = time.Minute
	last, _ := r.LastRun("new")
	equal(t, "cause", last.Cause, searchsim.ByPut)
}

func TestInvalidPutChangesNothing(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	before := r.send("GET", docs, "").body
	scheduled := func(s string) string { return strings.Replace(before, `"schedule":null`, `"schedule":`+s, 1) }
	for _, body := range []string{
		"", "null", "[]", `{"name":"other"}`, `{"name":"docs"}`,
		scheduled(`{"interval":"PT4M"}`), scheduled(`{"interval":"PT25H"}`), scheduled(`{"interval":"soon"}`),
	} {
		equal(t, body, r.send("PUT", docs, body).code, 400)
	}
	equal(t, "definition", r.send("GET", docs, "").body, before)
}

func TestSecretsThroughARoundTrip(t *testing.T) {
	for redaction, shown := range map[searchsim.Redaction]string{
		searchsim.SecretsRedacted: `"<redacted>"`, searchsim.SecretsEncrypted: `"<encrypted>"`,
		searchsim.SecretsNull: "null", searchsim.SecretsShown: `"secret"`,
	} {
		for loses, stored := range map[bool]string{false: `"secret"`, true: shown} {
			r := newRig(t, searchsim.Config{Secrets: redaction, PutLosesSecrets: loses})
			r.AddIndexer(searchsim.Indexer{Name: "docs", Fields: `{"cache":{"storageConnectionString":"secret"}}`})
			body := r.send("GET", docs, "").body
			contains(t, body, `"storageConnectionString":`+shown)
			equal(t, "PUT", r.send("PUT", docs, body).code, 204)
			contains(t, string(r.Definition("docs")), `"storageConnectionString":`+stored)
		}
	}
}
