//go:build peers

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/rules"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
)

const (
	morning = 9 * time.Hour
	markup  = `<img src=x onerror=alert(1)>`
)

func TestTheDashboard(t *testing.T) {
	for hostName, prepare := range map[string]func(*testing.T) host{"local": localHost, "lambda": lambdaHost} {
		t.Run(hostName, func(t *testing.T) {
			start := prepare(t)
			for _, c := range []struct {
				name      string
				timeOfDay time.Duration
				play      func(*site)
			}{
				{"a backlog", morning, backlog},
				{"refused runs", morning, refusedRuns},
				{"an outage across midnight", 23*time.Hour + 50*time.Minute, outageAcrossMidnight},
				{"failed documents", morning, failedDocuments},
				{"failures and their controls", morning, failuresAndControls},
				{"who may do what", morning, permissions},
				{"a printed command", morning, printedCommand},
				{"an open page", morning, openPage},
			} {
				t.Run(c.name, func(t *testing.T) { c.play(newSite(t, start, c.timeOfDay)) })
			}
		})
	}
}

func backlog(s *site) {
	for i := range 100 {
		s.sim.AddIndexer(searchsim.Indexer{Name: fmt.Sprintf("shop-%03d", i), Overhead: 30 * time.Minute})
	}
	_, err := s.client.Submit(s.ctx, api.TriggerRequest{Indexers: []string{"shop-*"}, EstimateSeconds: 1800}, "")
	s.must(err)
	s.untilState(health.Backlog)

	s.signIn(s.url+"/?find=SHOP-09*", token)
	s.shows("#headline.warning", "are waiting for the budget", "should clear at about")
	s.shows("#matches", "only what matches SHOP-09*", "10 indexers")
	s.want("document.body.innerText.includes('shop-08')", "false")
	s.fitsEveryLook("find")
	s.follow(".find button")
	s.follow(".find button")
	s.shows("#matches", "10 indexers")

	s.follow("#matches p a")
	s.lacks("#matches")
	s.want("document.querySelector('polyline.forecast').getBoundingClientRect().height > 100", "true")
	s.fitsEveryLook("backlog")
	s.follow("#waiting .more")
	s.want("document.querySelectorAll('#waiting .row').length > 40", "true")

	s.do(chromedp.Click(chromedp.CSS("#waiting .cancel summary")))
	s.follow("#waiting .cancel button")
	s.shows("#done", "You cancelled the triggers of")
	s.shows("#waiting", "Nothing is waiting")
}

func refusedRuns(s *site) {
	s.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Status: http.StatusForbidden, Times: searchsim.Forever})
	s.trigger("tenant-*")
	s.untilState(health.RunsRefused)
	s.signIn(s.url, token)
	s.shows("#headline.critical", "refused every request to start or follow a run since 09:0", "403 Forbidden")
	s.shows("#summary", "2 waiting", "0 running")
	s.fitsEveryLook("refused")

	s.sim.ClearFaults()
	s.untilState(health.OK)
	s.do(chromedp.Reload())
	s.shows("#headline.ok", "The budget is fine")
}

func outageAcrossMidnight(s *site) {
	midnight := s.clock.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)
	s.sim.Spend(24 * time.Hour)
	s.trigger("docs")
	s.untilState(health.BudgetSpent)
	s.sim.Inject(searchsim.Fault{Status: http.StatusServiceUnavailable, Times: searchsim.Forever})
	s.untilState(health.ServiceUnreachable)
	s.clock.Advance(midnight.Add(8 * time.Minute).Sub(s.clock.Now()))
	s.until(0, func(q api.Queue) bool { return q.LastTickAt.After(midnight) })

	s.signIn(s.url, token)
	s.shows("#headline.critical", "has been failing since", "23:5", "min ago", "503")
	s.shows("#waiting", "cannot be read")
	s.shows("#stale", "min old")
	s.shows("#figures.stale", "not seen yet", "due at 00:00 UTC (8 min ago)")
	s.want("document.body.innerText.includes('refills in')", "false")
	s.fitsEveryLook("outage")
}

func failedDocuments(s *site) {
	s.sim.Script("docs", searchsim.Outcome{
		Documents: 25, FailedDocuments: 25,
		Errors:   []searchsim.ItemError{{Key: "a.pdf", Message: "Could not execute skill", Name: "Enrichment.Embed", Details: markup}},
		Warnings: []searchsim.Warning{{Key: "b.pdf", Message: "Truncated extracted text"}},
	})
	set, err := rules.Parse([]byte("rules: [{indexers: docs, weight: 4}]"))
	s.must(err)
	_, err = s.client.ApplyRules(s.ctx, set)
	s.must(err)
	s.trigger("docs")
	s.untilState(health.DocumentsFailed)

	s.signIn(s.url, token)
	s.shows("#headline.warning", "25 documents failed in docs")
	s.shows("#documents", "a.pdf", "Enrichment.Embed", markup, "Truncated extracted text")
	s.fitsEveryLook("documents")
	s.follow("#documents a.name")
	s.shows("#headline", "docs is idle, and 25 documents failed")
	s.shows("#last-run", "a.pdf", markup, "Truncated extracted text")
	s.shows("#recent-runs", "25 documents failed")
	s.shows("#rules", "weight: 4")
	s.fitsEveryLook("indexer")

	s.do(chromedp.Navigate(s.url + "/?find=tenant-1"))
	s.follow("#matches a.name")
	s.shows("#headline", "tenant-1 is idle, and no successful run of it is known")
	s.do(chromedp.Navigate(s.url + "/?indexer=dcos"))
	s.shows("#headline", "There is no such indexer", "did you mean docs")
}

func failuresAndControls(s *site) {
	long := strings.Repeat("w", 128)
	s.sim.AddIndexer(searchsim.Indexer{Name: long})
	s.fail("tenant-1", "The skill replied 'quota exceeded'")
	s.fail("tenant-2", "The skill replied 'key expired'")
	s.fail(long, markup+strings.Repeat("x", 600)+" the end")
	s.untilFailed(3)
	s.signIn(s.url, token)
	s.shows("#summary", "3 failed")
	s.shows("#failed-tenant-1", "quota exceeded")
	s.shows("#failed-tenant-2", "key expired")
	s.shows("#failed-"+long, markup, "x the end")
	s.fitsEveryLook("failures")

	s.follow("#controls .pause button")
	s.shows("#headline", "The queue is paused")
	s.follow("#failed-tenant-1 .retry button")
	s.shows("#done", "You triggered 1 indexer again")
	s.shows("#waiting", "tenant-1")
	s.follow("#controls .resume button")
	s.do(chromedp.Click(chromedp.CSS("#failed-" + long + " .cancel summary")))
	s.follow(chromedp.CSS("#failed-" + long + " .cancel button"))
	s.untilFailed(1)

	s.clock.Advance(time.Minute)
	s.sim.StartRun("tenant-2")
	s.untilState(health.OK)
	s.do(chromedp.Reload())
	s.shows("#failed", "Nothing has failed")
}

func permissions(s *site) {
	s.trigger("docs")
	s.signIn(s.url, "not-a-token")
	s.shows("main", "not the function's token")
	s.fitsEveryLook("sign-in")
	s.signIn(s.url, readToken)
	s.shows("#summary", "0 failed")
	s.lacks("main form[method=post]")
	s.follow("#sign-out")

	s.signIn(s.url, token)
	s.want("document.cookie + location.search === ''", "true")
	// Another port of the same host is sent the cookie, so only the function's own check can stop this.
	otherSite := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/controls"><button name="action" value="pause">Press</button></form>`, s.url)
	}))
	defer otherSite.Close()
	s.do(chromedp.Navigate(otherSite.URL))
	s.follow("button")
	s.shows("body", "only the dashboard's own pages")
	if s.queue().Paused {
		s.Error("another site paused the queue")
	}

	s.do(chromedp.Navigate(s.url))
	copied := s.cookies()
	s.follow("#sign-out")
	s.want("document.title", "Sign in")
	req, err := http.NewRequestWithContext(s.ctx, http.MethodGet, s.url, nil)
	s.must(err)
	req.Header.Set("Cookie", copied)
	reply, err := http.DefaultClient.Do(req)
	s.must(err)
	defer reply.Body.Close()
	if !strings.HasPrefix(copied, "indexgate=") || reply.StatusCode != http.StatusUnauthorized {
		s.Errorf("after signing out, the cookie %q got %s", copied, reply.Status)
	}
}

func printedCommand(s *site) {
	s.sim.SpendAs("docs", 3*time.Hour)
	s.until(5*time.Second, func(api.Queue) bool {
		b, err := s.client.Budget(s.ctx)
		return err == nil && *b.UsedSeconds > 0
	})
	s.signIn(s.url, readToken)
	printed, err := chromedp.Run(s.ctx, chromedp.Evaluate[string]("document.querySelector('#spenders code').innerText"))
	s.must(err)
	args, _ := strings.CutPrefix(printed, "indexgate ")
	command := exec.CommandContext(s.ctx, peers.Build(s.T, "./action"), strings.Fields(args)...)
	command.Env = []string{"AZURE_SEARCH_API_KEY=" + adminKey}
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "docs") {
		s.Errorf("%s: %v\n%s", printed, err, output)
	}
}

func openPage(s *site) {
	const refreshNow = "dispatchEvent(new Event('online'))"
	s.must(s.client.Pause(s.ctx))
	s.trigger("docs", "tenant-1")
	s.look(phone, "light")
	s.signIn(s.url+"/?find=*", token)
	s.do(chromedp.Click(chromedp.CSS("#waiting .cancel summary")), chromedp.SendKeys(chromedp.CSS("#find"), "half-a-na"))
	s.run("document.querySelector('#spenders').scrollIntoView(); window.before = document.querySelector('#spenders').getBoundingClientRect().top")

	// This adds a row, and a finding above the reader. The page's own timer brings them.
	s.trigger("tenant-2")
	s.sim.Inject(searchsim.Fault{Status: http.StatusServiceUnavailable, Times: searchsim.Forever})
	s.untilState(health.ServiceUnreachable)
	s.await("document.querySelector('#waiting-tenant-2') && document.querySelector('#headline.critical')")
	s.want("Math.abs(document.querySelector('#spenders').getBoundingClientRect().top - before) < 2", "true")
	s.want("document.activeElement.value", "half-a-na")
	s.shows("#waiting .cancel", "cancel the triggers of 2 indexers")

	s.cutOff.Store(true)
	s.run(refreshNow)
	s.await("!document.querySelector('#not-current').hidden")
	s.shows("#not-current", "not up to date", "502")
	s.want("document.querySelector('#not-current').getBoundingClientRect().top >= 0", "true")
	s.cutOff.Store(false)
	s.run(refreshNow)
	s.await("document.querySelector('#not-current').hidden")

	s.run("fetch('sign-out', {method: 'POST', redirect: 'manual'}).then(() => " + refreshNow + ")")
	s.await("document.querySelector('#not-current').innerText.includes('no longer signed in')")
}
