package main

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/google/go-cmp/cmp"

	"indexgate/internal/api"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/samples"
)

func TestScheduledEvents(t *testing.T) {
	const docs = `{"indexers":["docs"],"reset":true}`
	for name, c := range map[string]struct{ payload, triggers, id string }{
		"a rule":                    {`{"id":"e1","source":"aws.events","detail-type":"Scheduled Event","detail":{}}`, "", "e1"},
		"a rule with a newer field": {`{"source":"aws.events","replay-name":"x","detail":null}`, "", ""},
		"Scheduler":                 {peers.TickEvent, "", ""},
		"an empty input":            {`{}`, "", ""},
		"null":                      {`null`, "", ""},
		"no payload":                {"\n", "", ""},
		"the body as input":         {docs, docs, ""},
		"the body as detail":        {`{"id":"e2","source":"cms","detail":` + docs + `}`, docs, "e2"},
		"the body in a string":      {`{"source":"aws.scheduler","detail":"{\"indexers\":[\"docs\"],\"reset\":true}"}`, docs, ""},
		"the body in the envelope":  {`{"id":"e3","source":"aws.events","detail":{},"indexers":["docs"],"reset":true}`, docs, "e3"},
	} {
		got, err := readEvent([]byte(c.payload))
		if err != nil || got.request != nil || string(got.triggers) != c.triggers || got.id != c.id {
			t.Errorf("%s: got triggers %s, id %q and error %v", name, got.triggers, got.id, err)
		}
	}
}

func TestOtherEventsAreNotTakenForTicks(t *testing.T) {
	for _, payload := range []string{
		`{"indexers":"docs","indexers":"faq"}`,
		`{"indexer":"docs"}`, `{"Records":[]}`, `["docs"]`, `"docs"`, `{"indexers":`, `{"source":"aws.scheduler","detail":"docs"}`,
		`{"httpMethod":"GET","headers":{"Authorization":"Bearer ` + token + `"}}`,
	} {
		if _, err := readEvent([]byte(payload)); err == nil || strings.Contains(err.Error(), token) {
			t.Errorf("%s: got error %v", payload, err)
		}
	}
}

// seen is what a handler sees of a request.
type seen struct {
	Method, Host, Path, Query, Type, Body string
	Cookies                               []string
}

func serve(t *testing.T, payload []byte, handler http.HandlerFunc) events.LambdaFunctionURLResponse {
	t.Helper()
	e, err := readEvent(payload)
	if err != nil || e.request == nil {
		t.Fatalf("the event is not read as a request: %v", err)
	}
	return serveURL(t.Context(), handler, e.request)
}

func wantSeen(t *testing.T, payload []byte, want seen) {
	t.Helper()
	var got seen
	serve(t, payload, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = seen{r.Method, r.Host, r.URL.Path, r.URL.Query().Encode(), r.Header.Get("Content-Type"), string(body), nil}
		for _, cookie := range r.Cookies() {
			got.Cookies = append(got.Cookies, cookie.String())
		}
		if r.ContentLength != int64(len(body)) {
			t.Errorf("the length is %d, and the body has %d bytes", r.ContentLength, len(body))
		}
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARequestArrivesWhole(t *testing.T) {
	wantSeen(t, []byte(`{
		"rawPath": "//webhooks/indexers/my%20docs%2525", "rawQueryString": "token=a%2Bb&x=1&x=2", "cookies": ["a=1", "b=2"],
		"headers": {"content-type": "image/png"}, "body": "AP8=", "isBase64Encoded": true,
		"requestContext": {"domainName": "f.example", "http": {"method": "POST"}}
	}`), seen{"POST", "f.example", "//webhooks/indexers/my docs%25", "token=a%2Bb&x=1&x=2", "image/png", "\x00\xff", []string{"a=1", "b=2"}})
}

func TestSampleEvents(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		const host = "lambda-url-id.lambda-url.us-west-2.on.aws"
		for name, want := range samples.Pick(set, map[string]seen{
			"apigw-v2-get-no-body":          {"GET", "gateway.example", "/", "", "", "", nil},
			"function-url-post-base64-body": {"POST", "function.example", "/", "", "odd", "<tide/>", nil},
			"function-url-post-json":        {"POST", "function.example", "/tides", "day=9&port=oslo", "application/json", `{"height": 2}`, []string{"unit=m", "lang=no"}},
		}, map[string]seen{
			"apigw-v2-get-no-body":          {"GET", "aaaaaaaaaa.execute-api.us-west-2.amazonaws.com", "/", "", "", "", nil},
			"function-url-post-base64-body": {"POST", host, "/", "", "idk", "<idk/>", nil},
			"function-url-post-json":        {"POST", host, "/hello", "foo=bar&hello=world", "application/json", `{"hello": "world"}`, []string{"foo=bar", "hello=hello"}},
		}) {
			wantSeen(t, set.Read(t, "webhooks/lambda-"+name+".json"), want)
		}
		if e, err := readEvent(set.Read(t, "webhooks/lambda-eventbridge-scheduled.json")); err != nil || e.request != nil || e.triggers != nil {
			t.Errorf("got %+v and error %v, want a tick", e, err)
		}
	})
}

func TestAReplyLeavesWhole(t *testing.T) {
	header, cookies := map[string]string{"Vary": "Cookie, Accept"}, []string{"a=1; Expires=Mon, 04 Jan 2027 00:00:00 GMT", "b=2"}
	for name, c := range map[string]struct {
		method, body, want string
		base64             bool
	}{
		"text":   {"GET", "größer", "größer", false},
		"binary": {"GET", "\x00\xff", "AP8=", true},
		"head":   {"HEAD", "text", "", false},
	} {
		got := serve(t, urlEvent(c.method, "/", "", ""), func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Set-Cookie"], w.Header()["Vary"] = cookies, []string{"Cookie", "Accept"}
			w.WriteHeader(http.StatusSeeOther)
			_, _ = io.WriteString(w, c.body)
		})
		want := events.LambdaFunctionURLResponse{StatusCode: http.StatusSeeOther, Headers: header, Cookies: cookies, Body: c.want, IsBase64Encoded: c.base64}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAMalformedRequestIsAProblem(t *testing.T) {
	for cause, fields := range map[string]string{"path": `"rawPath":"/%zz"`, "base64": `"body":"!","isBase64Encoded":true`} {
		got := serve(t, []byte(`{`+fields+`,"requestContext":{"http":{"method":"POST"}}}`), http.NotFound)
		if got.StatusCode != http.StatusBadRequest || got.Headers["Content-Type"] != api.ProblemType || !strings.Contains(got.Body, cause) {
			t.Errorf("%s: got %+v", cause, got)
		}
	}
}

func TestAReplyPastLambdasLimitIsCompressed(t *testing.T) {
	large := strings.Repeat(`{"why":"a long message"}`, 300_000)
	ask := func(encodings string) events.LambdaFunctionURLResponse {
		return serve(t, []byte(`{"headers":{"accept-encoding":"`+encodings+`"},"requestContext":{"http":{"method":"GET"}}}`),
			func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, large) })
	}
	if got := ask("identity"); got.StatusCode != http.StatusNotAcceptable || !strings.Contains(got.Body, "gzip") {
		t.Errorf("without gzip: got %d %.100s", got.StatusCode, got.Body)
	}
	got := ask("br, GZIP")
	body, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(got.Body)))
	if err != nil || !got.IsBase64Encoded || got.Headers["Content-Encoding"] != "gzip" {
		t.Fatalf("got the headers %v and error %v", got.Headers, err)
	}
	if plain, err := io.ReadAll(body); err != nil || string(plain) != large {
		t.Errorf("got %d of %d bytes, and error %v", len(plain), len(large), err)
	}
}
