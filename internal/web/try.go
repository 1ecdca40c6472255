package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-cleanhttp"
)

const (
	// idleConnections is more than a scan uses at once, so that none of its connections is opened twice.
	idleConnections = 128

	// An HTTP/2 connection outlives a request that times out on it, so every retry would reuse a dead
	// one. A connection that has been silent for pingAfter is pinged, and is closed if the ping is
	// not answered within pingTimeout. Together they are shorter than a try.
	pingAfter   = 10 * time.Second
	pingTimeout = 5 * time.Second
)

var pool = sync.OnceValue(NewTransport)

// NewTransport returns a connection pool that suits many requests to one host. It detects a connection that was
// dropped without notice, as happens while a Lambda is frozen.
func NewTransport() *http.Transport {
	transport := cleanhttp.DefaultPooledTransport()
	transport.MaxIdleConns = idleConnections
	transport.MaxIdleConnsPerHost = idleConnections
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout}
	return transport
}

// ErrTooLarge means that a reply was longer than Config.MaxBody.
var ErrTooLarge = errors.New("the reply is too large")

// call is the state of one Client.Do. It is also the transport that retryablehttp sees, because that library would
// close all the pool's idle connections whenever one request fails.
type call struct {
	*Config
	request Request
	host    string
	tries   int
	last    *Response
	// permanent is set by a failure that another try would only repeat.
	permanent bool
}

// RoundTrip makes one try. It reads the whole body, so that a reply which breaks off is a failed try.
func (c *call) RoundTrip(req *http.Request) (*http.Response, error) {
	if c.request.Prepare != nil {
		req = req.Clone(req.Context())
		if err := c.request.Prepare(req.Context(), req); err != nil {
			c.permanent = true
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(req.Context(), c.TryTimeout)
	defer cancel()
	resp, err := c.exchange(req.WithContext(ctx))
	if err != nil && ctx.Err() != nil && req.Context().Err() == nil {
		// The error is not wrapped, or callers would conclude that their own deadline had passed.
		return nil, fmt.Errorf("no reply from %s within %s", c.host, c.TryTimeout)
	}
	return resp, err
}

func (c *call) exchange(req *http.Request) (*http.Response, error) {
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no reply from %s: %w", c.host, err)
	}
	body, err := c.read(resp)
	if err != nil {
		return nil, fmt.Errorf("read from %s: %w", c.host, err)
	}
	c.last = &Response{
		Status:     resp.StatusCode,
		Header:     resp.Header,
		Body:       body,
		RetryAfter: retryAfter(resp.Header, c.Clock.Now()),
	}
	resp.Body = http.NoBody
	if _, err := resp.Location(); err != nil {
		resp.Header.Del("Location") // net/http would quote a malformed one, query and all.
	}
	return resp, nil
}

func (c *call) read(resp *http.Response) ([]byte, error) {
	if resp.Body == nil {
		return nil, nil
	}
	defer func() { _ = resp.Body.Close() }()
	var body bytes.Buffer
	if resp.ContentLength <= c.MaxBody {
		body.Grow(int(resp.ContentLength) + bytes.MinRead)
		if n, err := body.ReadFrom(io.LimitReader(resp.Body, c.MaxBody+1)); n <= c.MaxBody {
			return body.Bytes(), err
		}
	}
	c.permanent = true
	return nil, fmt.Errorf("%w: over %d bytes", ErrTooLarge, c.MaxBody)
}
