// Package search is a client for the parts of Azure AI Search's REST API that concern indexers.
package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"indexgate/internal/clock"
	"indexgate/internal/web"
)

// DefaultAPIVersion reports the budget on every tier that has a quota.
const DefaultAPIVersion = "2026-08-01-preview"

// maxBody is large enough for one page of 3,000 skillsets.
const maxBody = 64 << 20

// Config describes a Client. Only Endpoint is required.
type Config struct {
	// Endpoint comes from ParseEndpoint.
	Endpoint *url.URL
	// APIVersion defaults to DefaultAPIVersion.
	APIVersion string
	// Credential is asked before each try. With none, requests go unsigned.
	Credential Credential
	// Clock, Transport, Tries and OnRetry are as in web.Config.
	Clock     clock.Clock
	Transport http.RoundTripper
	Tries     int
	OnRetry   func(web.Retry)
}

// Client talks to one search service. It is safe for concurrent use. A request that fails gives an *Error.
type Client struct {
	endpoint      *url.URL
	version       string
	authorize     func(context.Context, *http.Request) error
	clock         clock.Clock
	web           *web.Client
	statsLimiters [statsSlots]*rate.Limiter
	statsCalls    atomic.Uint64
	// skew is how far the service's clock is ahead of ours, in nanoseconds.
	skew atomic.Int64
}

// New returns a client. It makes no request.
func New(config Config) *Client {
	slot := func() *rate.Limiter { return rate.NewLimiter(rate.Every(statsInterval), 1) }
	if config.Clock == nil {
		config.Clock = clock.Real{}
	}
	c := &Client{
		endpoint:      config.Endpoint,
		version:       cmp.Or(strings.ToLower(strings.TrimSpace(config.APIVersion)), DefaultAPIVersion),
		authorize:     func(context.Context, *http.Request) error { return nil },
		clock:         config.Clock,
		statsLimiters: [statsSlots]*rate.Limiter{slot(), slot(), slot()},
		web: web.New(web.Config{
			Clock:     config.Clock,
			Transport: config.Transport,
			Tries:     config.Tries,
			MaxBody:   maxBody,
			OnRetry:   config.OnRetry,
		}),
	}
	if config.Credential != nil {
		c.authorize = config.Credential.Authorize
	}
	return c
}

// Endpoint is the service's URL.
func (c *Client) Endpoint() string { return c.endpoint.String() }

// Now is the service's time: our clock, corrected by the Date header of the latest reply.
func (c *Client) Now() time.Time {
	return c.clock.Now().Add(time.Duration(c.skew.Load())).UTC()
}

// request is one call to the service.
type request struct {
	web.Request
	// action begins the error's message, as in "read the budget".
	action string
	// throttle, if set, delays each try.
	throttle func(context.Context) error
}

// maxDateError is how far rounding and a slow reply can put a correct Date header from the time that we expect.
const maxDateError = 10 * time.Second

// reply is the outcome of a request.
type reply struct {
	*web.Response
	action string
	// at is the service's time of the reply, and jumped means that it is far from what earlier replies led us to expect.
	at     time.Time
	jumped bool
	sent   sentCredentials
}

func (c *Client) newRequest(action, method, path string) request {
	address := strings.TrimRight(c.endpoint.String(), "/") + "/" + path + "?api-version=" + url.QueryEscape(c.version)
	return request{action: action, Method: method, URL: address}
}

func indexerPath(name string) string { return objectPath("indexers", name) }

// objectPath addresses an object in a collection. In an OData key, a quote is doubled.
func objectPath(collection, name string) string {
	return collection + "('" + url.PathEscape(strings.ReplaceAll(name, "'", "''")) + "')"
}

// send makes a request, and fails unless the status is 2xx.
func (c *Client) send(ctx context.Context, req request) (reply, error) {
	r := reply{action: req.action}
	header := http.Header{"Accept": {"application/json;odata.metadata=minimal"}}
	maps.Copy(header, req.Header)
	req.Header = header
	req.Prepare = func(ctx context.Context, try *http.Request) error {
		if err := c.authorize(ctx, try); err != nil {
			return signInFailure(ctx, err)
		}
		r.sent.record(try.Header)
		if req.throttle != nil {
			return req.throttle(ctx)
		}
		return nil
	}

	var err error
	r.Response, err = c.web.Do(ctx, req.Request)
	if err != nil {
		return r, r.failure(err)
	}
	r.at, r.jumped = c.observeDate(r.Header)
	if !r.OK() {
		return r, r.failure(nil)
	}
	return r, nil
}

// observeDate updates the estimate of the service's clock from a reply's Date header. It returns the reply's time,
// and whether that is far from the estimate so far.
func (c *Client) observeDate(header http.Header) (at time.Time, jumped bool) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return c.Now(), false
	}
	ahead := c.Now().Sub(date)
	// A Date is rounded down to the second, so a time within that second needs no correction.
	if ahead < 0 || ahead > time.Second {
		c.skew.Store(int64(date.Sub(c.clock.Now())))
	}
	return date, ahead.Abs() > maxDateError
}

// fetch makes a request and decodes its reply.
func (c *Client) fetch[Body any](ctx context.Context, req request) (Body, reply, error) {
	var body Body
	r, err := c.send(ctx, req)
	if err != nil {
		return body, r, err
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return body, r, r.failure(fmt.Errorf("%w: %w", errForeignReply, err))
	}
	return body, r, nil
}
