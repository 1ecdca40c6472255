package searchsim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestSecondPost(t *testing.T) {
	for reading, want := range map[searchsim.SecondPost]struct{ code, runs int }{
		searchsim.SecondPostRefused:   {409, 1},
		searchsim.SecondPostMerged:    {202, 1},
		searchsim.SecondPostRunsAgain: {202, 2},
	} {
		r := newRig(t, searchsim.Config{SecondPost: reading, ShowDelay: 3 * time.Second})
		equal(t, "begun but unseen", r.runFor(6*time.Second), nil)
		second := r.post()
		equal(t, "second POST", second.code, want.code)
		if second.code == 409 {
			contains(t, second.body, "Concurrency conflict")
		}
		r.elapsed += time.Second
		equal(t, "seen", r.status().LastResult.Status, "inProgress")
		contains(t, r.post().body, `{"code":"","message":"Another indexer invocation`)
		r.elapsed = time.Hour
		equal(t, "runs", len(r.Runs()), want.runs)
	}
}

func TestDisabledIndexerNeverRuns(t *testing.T) {
	for accepts, code := range map[bool]int{false: 400, true: 202} {
		r := newRig(t, searchsim.Config{DisabledAcceptsPost: accepts})
		r.SetDisabled("docs", true)
		equal(t, "POST", r.post().code, code)
		r.elapsed = time.Hour
		equal(t, "runs", r.Runs(), nil)
	}
}

func TestHistoryHoldsTheNewestFifty(t *testing.T) {
	for onlyInLast, newest := range map[bool]string{false: "inProgress", true: "success"} {
		r := newRig(t, searchsim.Config{InProgressOnlyInLastResult: onlyInLast})
		contains(t, r.send("GET", docs+"/search.status", "").body, `"lastResult":null,"executionHistory":[]`)
		for i := range 60 {
			r.SeedHistory("docs", searchsim.Past{Ago: time.Duration(i+1) * time.Hour, Duration: time.Minute})
		}
		equal(t, "last", r.runFor(5*time.Second).Status, "inProgress")
		history := r.status().ExecutionHistory
		equal(t, "length", len(history), 50)
		equal(t, "newest", history[0].Status, newest)
		equal(t, "newest first", slices.IsSortedFunc(history, func(a, b entry) int { return b.StartTime.Compare(a.StartTime) }), true)
	}
}

func TestUnhealthyIndexer(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	equal(t, "healthy", r.status().Status, "running")
	r.AddIndexer(searchsim.Indexer{Name: "docs", Unhealthy: true})
	equal(t, "unhealthy", r.status().Status, "error")
}

func TestVersionsThatShowTheRuntime(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	for v, shown := range map[string]bool{"2026-04-01": false, "2025-08-01-preview": false, "2025-11-01-Preview": true, "2026-10-01": true} {
		equal(t, v, get[stats](r, "/servicestats?api-version="+v).IndexersRuntime != nil, shown)
		equal(t, v, get[status](r, docs+"/search.status?api-version="+v).Runtime != nil, shown)
	}
}

func TestStatsThrottle(t *testing.T) {
	r := newRig(t, searchsim.Config{ThrottleStats: true})
	var codes []int
	for range 7 {
		codes = append(codes, r.send("GET", "/servicestats", "").code)
		r.elapsed += 200 * time.Millisecond
	}
	equal(t, "codes", codes, []int{200, 200, 200, 200, 429, 200, 200})
}

func TestCredentials(t *testing.T) {
	tokens := map[string]searchsim.Access{"good": searchsim.TokenAllowed, "reader": searchsim.TokenLacksRole}
	r := newRig(t, searchsim.Config{APIKey: "admin", QueryKey: "query", Bearer: func(token string) searchsim.Access { return tokens[token] }})
	for header, want := range map[[2]string]int{
		{"api-key", "admin"}: 200, {"api-key", "query"}: 403, {"api-key", "wrong"}: 403, {"Accept", "*/*"}: 401,
		{"Authorization", "Bearer good"}: 200, {"Authorization", "Bearer reader"}: 403, {"Authorization", "Bearer old"}: 401,
	} {
		equal(t, header[1], r.send("GET", "/servicestats", "", header[:]...).code, want)
	}
	keysOnly := newRig(t, searchsim.Config{APIKey: "admin"})
	equal(t, "keys only", keysOnly.send("POST", docs+"/search.run", "", "Authorization", "Bearer good").code, 403)
	equal(t, "started", keysOnly.Busy("docs"), false)
}

func TestBadRequests(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	for target, want := range map[string]int{
		"/servicestats?no=version": 400, "/indexers?pageSize=0&" + version: 400, "/indexers?$skiptoken=!&" + version: 400,
		"/nothing": 404, docs + "/search.run": 404, "/skillsets('docs')": 404,
	} {
		resp := r.send("GET", target, "")
		equal(t, target, resp.code, want)
		equal(t, "date", resp.header.Get("Date"), "Mon, 01 Mar 2027 00:00:00 GMT")
		contains(t, resp.header.Get("request-id"), "-4000-")
	}
	contains(t, r.send("GET", "/indexers('it''s')", "").body, "Indexer 'it's' was not found")
}

type page struct {
	Value    []map[string]any
	NextLink string `json:"@odata.nextLink"`
}

func TestPaging(t *testing.T) {
	for name, c := range map[string]struct {
		cfg   searchsim.Config
		query string
		sizes []int
	}{
		"default":  {searchsim.Config{}, "", []int{50, 50, 20}},
		"pageSize": {searchsim.Config{}, "&pageSize=1000", []int{120}},
		"capped":   {searchsim.Config{MaxPageSize: 60}, "&pageSize=1000", []int{60, 60}},
		"overlap":  {searchsim.Config{PagesOverlap: true}, "", []int{50, 51, 21}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.cfg)
			for i := range 119 {
				r.AddIndexer(searchsim.Indexer{Name: fmt.Sprint("tenant-", i)})
			}
			var sizes []int
			seen := map[any]bool{}
			for link := "/indexers?$select=name,disabled&" + version + c.query; link != ""; {
				p := get[page](r, link)
				for _, item := range p.Value {
					equal(t, "fields", len(item), 2)
					seen[item["name"]] = true
				}
				sizes, link = append(sizes, len(p.Value)), p.NextLink
			}
			equal(t, "sizes", sizes, c.sizes)
			equal(t, "distinct", len(seen), 120)
			equal(t, "requests", r.Requests(), searchsim.Counts{searchsim.KindListIndexers: len(sizes)})
		})
	}
}

func TestOtherCollections(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.AddDataSource(searchsim.DataSource{Name: "blobs", Container: "c", Folder: "f", Fields: `{"credentials":{"connectionString":"secret"}}`})
	r.AddSkillset(searchsim.Skillset{Name: "skills", Skills: []string{searchsim.EmbeddingSkill}})
	r.AddKnowledgeSource(searchsim.KnowledgeSource{Name: "ks"})
	contains(t, r.send("GET", "/datasources", "").body, `"container":{"name":"c","query":"f"},"credentials":{"connectionString":null}`)
	contains(t, r.send("GET", "/skillsets", "").body, "AzureOpenAIEmbeddingSkill")
	contains(t, r.send("GET", "/knowledgesources", "").body, `"indexer":"ks-indexer"`)
	contains(t, r.send("GET", "/servicestats", "").body, `"indexersCount":{"usage":2,`)
	r.Delete(searchsim.Skillsets, "skills")
	equal(t, "emptied", r.send("GET", "/skillsets", "").body, `{"value":[]}`)
}
