package server_test

import (
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestNoWorkIsDoneWithoutTheRightToken(t *testing.T) {
	r := newRig(t)
	cookie := r.signIn(token)
	for name, operation := range operations() {
		if operation.Security != nil && len(*operation.Security) == 0 {
			continue
		}
		line := strings.NewReplacer("{id}", "x", "{name}", "docs").Replace(name)
		body := `{"indexers": ["docs"]}`
		for _, header := range []string{
			"Accept: */*", "Authorization: Bearer ", "Authorization: " + token, "Authorization: Basic " + token,
			bearer(token + "x"), bearer(token[1:]), bearer(strings.ToUpper(token)), bearer(token + "," + nextToken),
			bearer(strings.TrimPrefix(cookie, "Cookie: indexgate=")),
		} {
			if r.send(line, body, header).want(401).Header().Get("WWW-Authenticate") == "" {
				t.Errorf("%s does not say how to sign in", line)
			}
		}
		r.send(line+"?token="+token, body).want(401)
		if !strings.Contains(line, "/webhooks/") {
			r.send(line, body, bearer(webhookToken)).want(401)
			r.send(line+"?token="+url.QueryEscape(webhookToken), body).want(401)
		}
		if line != "GET /" && line != "POST /controls" {
			r.send(line, body, cookie).want(401)
		}
	}
	if uses, requests := r.store.uses.Load(), r.sim.Requests().Total(); uses+int64(requests) != 0 {
		t.Errorf("the store was used %d times, and the service %d", uses, requests)
	}
}

func TestEachWayOfShowingAToken(t *testing.T) {
	r := newRig(t)
	for _, header := range []string{bearer(token), bearer(nextToken), "authorization: bEARER   " + token + " "} {
		r.send("GET /queue", "", header).want(200)
	}
	const hook = "POST /webhooks/indexers/docs"
	r.send(hook, "", bearer(token)).want(202)
	r.send(hook, "", bearer(webhookToken)).want(202)
	r.send(hook+"?token="+url.QueryEscape(webhookToken), "").want(202)
	r.send(hook+"?site=1&token="+webhookToken, "", bearer("a-token-of-the-sender's-own")).want(202)
}

func TestWithNoWebhookTokenAnEmptyOneOpensNothing(t *testing.T) {
	r := newRig(t)
	r.restart(map[string]string{"INDEXGATE_WEBHOOK_TOKEN": ""})
	r.send("POST /webhooks/indexers/docs?token=", "").want(401)
	r.call("POST /webhooks/indexers/docs", "").want(202)
}

func TestATokenInTheWrongPlaceIsNotLogged(t *testing.T) {
	r := newRig(t)
	r.call("GET /triggers/"+token, "").want(404)
	r.call("POST /webhooks/"+webhookToken, "").want(404)
	if !strings.Contains(r.log.String(), `"route":"/triggers/{id}","status":404`) {
		t.Errorf("the request is missing from the log: %s", &r.log)
	}
}

func TestTheReadTokenOpensTheGetRoutesAndNothingElse(t *testing.T) {
	r := newRig(t)
	id := r.trigger("docs").ID
	for name, operation := range operations() {
		line := strings.NewReplacer("{id}", id, "{name}", "docs").Replace(name)
		before := r.store.uses.Load()
		switch got := r.send(line, `{"indexers": ["docs"]}`, bearer(readToken)).Code; {
		case operation.Security != nil && len(*operation.Security) == 0:
		case strings.HasPrefix(line, "GET "):
			if got != 200 {
				t.Errorf("%s gave %d", line, got)
			}
		case got != 401 && got != 403 || r.store.uses.Load() != before:
			t.Errorf("%s gave %d, or used the store", line, got)
		}
	}
	cookie := r.signIn(readToken)
	r.send("GET /", "", cookie).want(200, "Sign out").lacks(`action="controls`)
	r.send("GET /?indexer=docs", "", cookie).want(200).lacks(`action="controls`)
	r.send("POST /controls", "action=pause", cookie).want(403, "INDEXGATE_TOKEN")
}

func TestControlsWorkOnlyFromTheDashboardsOwnPages(t *testing.T) {
	r := newRig(t)
	cookie := r.signIn(token)
	for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: https://other.example", "Origin: null"} {
		r.send("POST /controls", "action=pause", cookie, header).want(403)
		r.send("POST /sign-out", "", cookie, header).want(403)
	}
	r.send("GET /controls?action=pause", "", cookie).want(405)
	r.send("POST /controls", "action=cancel", cookie).want(400, "at least one")
	if r.queue().Paused {
		t.Fatal("a refused request paused the queue")
	}
	back := r.send("POST /controls?find=a%26b&next=//other.example", "action=pause", cookie, "Origin: "+origin).want(303).Header().Get("Location")
	if !r.queue().Paused || back != "./?count=0&done=pause&find=a%26b" {
		t.Errorf("the queue is not paused, or the reader is sent to %s", back)
	}
}

func TestSigningOutEndsEveryCopyOfThatCookieOnEveryReplica(t *testing.T) {
	r := newRig(t)
	cookie, colleague := r.signIn(token), r.signIn(token)
	r.store.full.Store(true)
	if r.send("POST /sign-out", "", cookie).want(503, "still signed in").Header().Get("Set-Cookie") != "" {
		t.Error("the cookie was removed although its copies still work")
	}
	r.store.full.Store(false)
	r.send("POST /sign-out", "", cookie).want(303)
	r.restart(nil)
	r.send("GET /", "", cookie).want(401)
	r.send("POST /controls", "action=pause", cookie).want(401)
	r.send("GET /", "", colleague).want(200)

	r.damage("sign-outs")
	r.send("GET /", "", cookie).want(401)
	r.clock.Advance(time.Second)
	r.send("GET /", "", r.signIn(token)).want(200)
}

// signIn returns the Cookie header that a browser would send afterwards.
func (r *rig) signIn(token string) string {
	r.Helper()
	pair, _, _ := strings.Cut(r.send("POST /", "token=+"+token+"%0A").want(303).Header().Get("Set-Cookie"), ";")
	return "Cookie: " + pair
}

func TestTheCookieEndsWithTimeOrItsToken(t *testing.T) {
	r := newRig(t)
	old, next := r.signIn(token), r.signIn(nextToken)
	r.send("GET /", "", old).want(200, "Sign out")
	r.send("GET /", "", strings.Replace(old, "=1", "=2", 1)).want(401, "Sign in")

	r.restart(map[string]string{"INDEXGATE_TOKEN": nextToken})
	r.send("GET /", "", old).want(401)
	r.send("GET /", "", next).want(200)
	r.clock.Advance(12 * time.Hour)
	r.send("GET /", "", next).want(401)
}

func TestSigningIn(t *testing.T) {
	r := newRig(t)
	for _, form := range []string{"", "token=", "token=%zz", "token=" + url.QueryEscape(webhookToken)} {
		if cookie := r.send("POST /", form).want(401, "not the function").Header().Get("Set-Cookie"); cookie != "" {
			t.Errorf("%q got the cookie %s", form, cookie)
		}
	}
	cookie := r.send("POST /", "token="+token, "X-Forwarded-Proto: https").Header().Get("Set-Cookie")
	if !strings.HasSuffix(cookie, "; HttpOnly; Secure; SameSite=Lax") {
		t.Errorf("behind https the cookie is %s", cookie)
	}
}
