// Package web is the HTTP client that the other packages share. It retries within one deadline, limits the size of
// replies, and sends credentials only to the host that they are meant for.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"indexgate/internal/clock"
)

const (
	defaultTries      = 4
	defaultTryTimeout = 30 * time.Second
	defaultMaxBody    = 16 << 20
	maxRedirects      = 3
)

// Config describes a Client. The zero value is ready to use.
type Config struct {
	// Clock times the waits between tries. Default: the machine's.
	Clock clock.Clock
	// Transport carries the requests. Default: a connection pool that suits a scan of a fleet.
	Transport http.RoundTripper
	// Tries is the maximum number of times that a repeatable request is sent. Default: 4.
	Tries int
	// TryTimeout bounds one try, its body included. The context bounds them all. Default: 30 seconds.
	TryTimeout time.Duration
	// MaxBody is the largest reply, in bytes. Default: 16 MiB.
	MaxBody int64
	// OnRetry, if set, is called before each wait between tries. It must be safe for concurrent use.
	OnRetry func(Retry)
}

// Request is one call, which may take several tries.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Repeatable means that the request is safe to send twice. A GET always is. Any other request is sent only once
	// unless this is set.
	Repeatable bool
	// Prepare, if set, runs before each try, to add a current credential. Its error ends the call.
	Prepare func(context.Context, *http.Request) error
}

// Response is a reply of any status, read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// RetryAfter is how long the server asked us to wait, or 0.
	RetryAfter time.Duration
}

// OK reports whether the status is 2xx.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// Client sends requests. It is safe for concurrent use.
type Client struct{ config Config }

// New returns a client with the defaults filled in.
func New(config Config) *Client {
	if config.Clock == nil {
		config.Clock = clock.Real{}
	}
	if config.Transport == nil {
		config.Transport = pool()
	}
	config.Tries = cmp.Or(config.Tries, defaultTries)
	config.TryTimeout = cmp.Or(config.TryTimeout, defaultTryTimeout)
	config.MaxBody = cmp.Or(config.MaxBody, defaultMaxBody)
	return &Client{config}
}

// Do sends the request and returns the last reply, whatever its status. A redirect that would change the host, scheme
// or method is returned and not followed. With an error, Do also returns the reply to an earlier try, if there was
// one. An error may name the host, but never the rest of the URL.
func (c *Client) Do(ctx context.Context, request Request) (*Response, error) {
	// The library would send an empty body in chunks, with no Content-Length, which servers may refuse.
	var body any
	if len(request.Body) > 0 {
		body = request.Body
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, request.Method, request.URL, body)
	if err != nil {
		return nil, fmt.Errorf("invalid request: %w", withoutURL(err))
	}
	if err := CheckURL(req.URL); err != nil {
		return nil, err
	}
	maps.Copy(req.Header, request.Header)
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", "indexgate")
	}

	call := &call{Config: &c.config, request: request, host: req.URL.Host}
	retrier := retryablehttp.Client{
		HTTPClient: &http.Client{Transport: call, CheckRedirect: checkRedirect},
		RetryMax:   c.config.Tries - 1,
		CheckRetry: call.waitToRetry,
		// The library would wait on the machine's clock, so waitToRetry has done the waiting.
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	_, err = retrier.Do(req) //nolint:bodyclose // call.RoundTrip has read and closed it.
	return call.last, withoutURL(err)
}

// checkRedirect stops a redirect that would send credentials to another host, or turn a POST into a GET that seems to
// succeed.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || next.Method != via[0].Method || !SameOrigin(next.URL, via[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// withoutURL drops the URL that net/http wraps around its errors: a webhook's path or query is a secret.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
