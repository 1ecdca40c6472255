package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
)

const markup = `<img src=x onerror=alert(1)>`

// busyDay plays a day up to 14:00, on which one indexer is costly, two fail and many wait.
func busyDay(t *testing.T) *rig {
	t.Helper()
	r := newBareRig(t, searchsim.Config{}, map[string]string{"AZURE_SEARCH_ENDPOINT": "https://contoso.search.example"})
	fleet := []struct {
		name        string
		work, every int // minutes
	}{
		{"contracts-ocr", 34, 61}, {"support-tickets", 9, 47}, {"product-catalog", 12, 97}, {"wiki", 4, 53},
		{"tenant-fabrikam", 6, 131}, {"tenant-northwind", 5, 149}, {"tenant-tailspin", 3, 173}, {"release-notes", 2, 211},
	}
	for _, x := range fleet {
		r.sim.AddIndexer(searchsim.Indexer{Name: x.name, Overhead: 20 * time.Second, FullPass: 110 * time.Minute})
	}
	for _, name := range []string{"tenant-adatum", "tenant-litware"} {
		r.sim.AddIndexer(searchsim.Indexer{Name: name})
		for range 10 {
			r.sim.Script(name, searchsim.Outcome{Duration: 5 * time.Second, Message: "Credentials provided in the connection string are invalid or have expired."})
		}
		r.trigger(name)
	}
	for minute := range 14 * 60 {
		for i, x := range fleet {
			if (minute+i*17)%x.every == 0 {
				busier := time.Duration(x.work) * time.Minute * time.Duration(6+minute/80) / 10
				r.sim.AddChange(x.name, busier, x.work*15)
				r.trigger(x.name)
			}
		}
		r.tick(1)
	}
	r.call("POST /triggers", `{"indexers": "product-catalog", "priority": "urgent"}`).want(202)
	r.call("POST /triggers", `{"indexers": "wiki", "priority": "bulk", "reset": true, "estimateSeconds": 6600}`).want(202)
	r.trigger("product-catalog")
	r.tick(2)
	r.trigger("contracts-ocr")
	r.tick(2)
	r.deliver(blobEvent("BlobCreated", "uploads", "tenant-wingtip/terms.pdf", "")).want(202)
	return r
}

// lockedOut has the quota spent, and n indexers waiting.
func lockedOut(t testing.TB, n int) *rig {
	t.Helper()
	r := newRig(t)
	for i := range n {
		r.sim.AddIndexer(searchsim.Indexer{Name: fmt.Sprintf("shop-%04d", i)})
	}
	r.sim.SpendAs("docs", 15*time.Hour)
	r.trigger("docs")
	r.tick(5)
	r.sim.Spend(9 * time.Hour)
	r.tick(5)
	r.call("POST /triggers", `{"indexers": "shop-*"}`).want(202)
	return r
}

func TestTheDashboardShowsTheDay(t *testing.T) {
	r := busyDay(t)
	before := r.sim.Requests().Total()
	r.call("GET /", "").want(200,
		"At this pace the budget runs out at", "went to contracts-ocr", "2 indexers have failed with this error", "1 indexer is waiting for the budget",
		`href="./?indexer=contracts-ocr"`, `<span class="tag">urgent</span>`, `<span class="tag">reset</span>`,
		"connection string are invalid", "uploads/tenant-wingtip/",
	).lacks("Sign out", "NaN", "ZgotmplZ", "src=", `href="http`)
	if requests := r.sim.Requests().Total() - before; requests != 0 {
		t.Errorf("opening it made %d requests to the service", requests)
	}
}

func TestALargeFleetIsCutDownAndCanBeSearched(t *testing.T) {
	r := lockedOut(t, 3000)
	page := r.call("GET /", "").want(200, "The quota was spent at 09:0", "63% of it by docs", "<b>3,000</b> for the budget", "Show 2,990 more", "9 h (37%) went to runs")
	if size := page.lacks("shop-2999").Body.Len(); size > 30_000 {
		t.Errorf("the page has %d bytes", size)
	}
	r.call("GET /?find=+SHOP-299*", "").want(200, "shop-2999", "<b>10</b>").lacks("shop-0000", "indexer=docs")
	r.call("GET /?find=shop-?99[89],+2718", "").want(200, "7 indexers:", "shop-0998", "shop-2718").lacks("shop-0997")
	if size := r.call("GET /?all", "").want(200, "shop-0000", "shop-2999").Body.Len(); size > 3<<20 {
		t.Errorf("the whole list has %d bytes, and a Function URL carries 6 MB of JSON", size)
	}
}

func TestTheDashboardInEachState(t *testing.T) {
	for want, c := range map[string]struct {
		config searchsim.Config
		cap    string
		act    func(*rig)
	}{
		"has not been read yet":         {act: func(*rig) {}},
		"The budget is fine":            {act: func(r *rig) { r.tick(1) }},
		"has no daily quota":            {config: searchsim.Config{NoQuota: true}, act: func(r *rig) { r.tick(1) }},
		"the service does not say":      {config: searchsim.Config{NoQuota: true, UsedMinusOne: true}, act: func(r *rig) { r.tick(1) }},
		"The daily cap of 2 h is spent": {cap: "2h", act: func(r *rig) { r.sim.Spend(3 * time.Hour); r.tick(1) }},
		"The queue is paused":           {act: func(r *rig) { r.call("POST /queue/pause", "") }},
		"No tick has run for 3 h":       {act: func(r *rig) { r.tick(1); r.clock.Advance(3 * time.Hour) }},
		"cannot be read, and has been failing since": {act: func(r *rig) {
			r.sim.Inject(searchsim.Fault{Status: http.StatusForbidden})
			r.tick(1)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			r := newBareRig(t, c.config, map[string]string{"INDEXGATE_DAILY_CAP": c.cap})
			c.act(r)
			r.call("GET /", "").want(200, want).lacks("NaN", "ZgotmplZ")
		})
	}
}

// withMarkup has markup in every place where text from outside shows, and a name as long as can be.
func withMarkup(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	name := strings.Repeat("w", 128)
	r.sim.AddIndexer(searchsim.Indexer{Name: name})
	for range 10 {
		r.sim.Script(name, searchsim.Outcome{Duration: time.Minute, Message: markup + strings.Repeat("x", 300)})
	}
	r.trigger(name)
	r.tick(120)
	r.deliver(blobEvent("BlobCreated", "stray", markup+"/a", "")).want(202)
	r.sim.Inject(searchsim.Fault{Status: http.StatusBadRequest, Body: searchsim.ErrorBody(markup), Times: searchsim.Forever})
	r.tick(5)
	return r
}

func TestTextFromOutsideStaysText(t *testing.T) {
	r := withMarkup(t)
	page := r.call("GET /", "").want(200).lacks("<img")
	if n := strings.Count(page.Body.String(), "&lt;img src=x"); n != 4 {
		t.Errorf("the markup shows %d times; want it in two findings, the failure and the folder", n)
	}
	r.call("GET /?find=%22%3E%3Cimg", "").want(200, "&#34;&gt;&lt;img").lacks("<img")
	if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestTheDashboardGoesByTheServicesClock(t *testing.T) {
	for _, ahead := range []time.Duration{-400 * 24 * time.Hour, 400 * 24 * time.Hour} {
		r := &rig{TB: t, clock: clocktest.NewVirtual(midnight.Add(9 * time.Hour)), store: &watchedStore{Store: memstore.New()}}
		r.sim = searchsim.New(searchsim.Config{Now: func() time.Time { return r.clock.Now().Add(ahead) }})
		r.sim.AddIndexer(searchsim.Indexer{Name: "docs"})
		r.restart(nil)
		r.sim.Spend(24 * time.Hour)
		r.trigger("docs")
		r.tick(7)
		r.call("GET /", "").want(200, "7 min so far", "Last tick at 09:07 UTC").lacks("No tick has run")
	}
}

func TestABacklogIsTheHeadlineFromTheMomentItIsTriggered(t *testing.T) {
	r := newRig(t)
	r.restart(map[string]string{"INDEXGATE_SETTLE": "30s"})
	for i := range 500 {
		r.sim.AddIndexer(searchsim.Indexer{Name: fmt.Sprintf("shop-%04d", i), Overhead: 30 * time.Minute})
	}
	r.tick(1)
	r.call("POST /triggers", `{"indexers": "shop-*", "estimateSeconds": 1800}`).want(202)
	for _, ticks := range []int{0, 1, 10, 60} {
		r.tick(ticks)
		// 250 hours of runs, at 24 hours a day.
		got := r.queue().Health
		if got.State != health.Backlog || !regexp.MustCompile(`^[45]\d\d indexers are waiting.* should clear .* in 1[012] days`).MatchString(got.Headline) {
			t.Errorf("after %d more ticks the health is %+v", ticks, got)
		}
	}
}

func TestTheBudgetShowsAsLowExactlyWhenOrdinaryRunsWait(t *testing.T) {
	// A tenth of the quota is 144 minutes. By 23:01 the dispatcher keeps back less than that.
	for left, wantLow := range map[time.Duration]bool{140 * time.Minute: false, 10 * time.Minute: true} {
		r := newRig(t)
		r.clock.Advance(14 * time.Hour)
		r.sim.Spend(24*time.Hour - left)
		r.tick(1)
		shown := r.queue().Health
		trigger := r.call("POST /triggers", `{"indexers": "docs", "estimateSeconds": 20}`).want(202).triggers()[0]
		if (shown.State == health.BudgetLow) != wantLow || (trigger.Hold == api.HoldBudget) != wantLow {
			t.Errorf("with %s left the health is %+v, and the trigger %+v", left, shown, trigger)
		}
	}
}
