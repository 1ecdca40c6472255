package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxDoublings = 6
	// maxWait is the longest wait between tries when the context has no deadline.
	maxWait = 5 * time.Minute
)

// ErrWaitTooLong means that a server's Retry-After reaches past the deadline.
var ErrWaitTooLong = errors.New("its Retry-After is past the deadline")

// Retry describes a wait between two tries.
type Retry struct {
	Host string
	// Cause is the status of the failed try, or that no reply came. It holds no text from the server.
	Cause string
	Wait  time.Duration
	// Try is the number of the try that failed, from 1 to Tries-1.
	Try, Tries int
}

// String is a line for a log.
func (r Retry) String() string {
	return fmt.Sprintf("%s from %s; trying again in %s (try %d of %d)",
		r.Cause, r.Host, r.Wait.Round(100*time.Millisecond), r.Try+1, r.Tries)
}

// StatusLine names a status, as in "HTTP 503 Service Unavailable".
func StatusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// waitToRetry decides whether a try is followed by another, and if so waits until that one is due.
func (c *call) waitToRetry(ctx context.Context, resp *http.Response, failure error) (bool, error) {
	c.tries++
	repeatable := c.request.Repeatable || c.request.Method == http.MethodGet
	if !repeatable || c.permanent || c.tries >= c.Tries || !isTransient(ctx, resp, failure) {
		return false, nil
	}

	retry := Retry{Host: c.host, Cause: "no reply", Wait: backoff(c.tries), Try: c.tries, Tries: c.Tries}
	left := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		left = max(time.Until(deadline), 0)
	}
	if failure == nil {
		asked := c.last.RetryAfter
		if asked > left {
			return false, fmt.Errorf("%s asks for a wait of %s, with %s left: %w",
				c.host, asked, left.Round(time.Second), ErrWaitTooLong)
		}
		retry.Cause, retry.Wait = StatusLine(resp.StatusCode), max(retry.Wait, asked)
	}
	if retry.Wait >= left {
		return false, nil
	}

	if c.OnRetry != nil {
		c.OnRetry(retry)
	}
	err := c.Clock.Sleep(ctx, retry.Wait)
	return err == nil, err
}

// isTransient reports whether another try could succeed. After a bad certificate, for example, it could not.
func isTransient(ctx context.Context, resp *http.Response, failure error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](failure); untrusted {
		return false
	}
	if failure == nil {
		return ctx.Err() == nil && Retryable(resp.StatusCode)
	}
	again, _ := retryablehttp.DefaultRetryPolicy(ctx, nil, failure)
	return again
}

// Retryable reports whether the same request may succeed later, after a reply with the given status.
func Retryable(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// backoff doubles with each failed try. It adds up to a quarter at random, so that concurrent requests do not all
// retry at once.
func backoff(failed int) time.Duration {
	wait := firstBackoff << min(failed-1, maxDoublings)
	return wait + rand.N(wait/4)
}

// retryAfter reads the Retry-After header, as seconds or as a date. A date is compared with the server's own clock.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if value == "" {
		return 0
	}
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return max(until.Sub(now), 0)
}
