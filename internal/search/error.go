package search

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"indexgate/internal/web"
)

var errForeignReply = errors.New("the reply is not what a search service sends (check the endpoint and any proxy)")

// Error is a request that failed. Its text is one line and holds no credential.
type Error struct {
	// Status is that of the last reply, or 0 if none came.
	Status int
	// Message is the service's own explanation, if it gave one.
	Message   string
	RequestID string
	// RetryAfter is how long the service asked us to wait, or 0.
	RetryAfter time.Duration

	// NotFromService means that the reply came from something other than a search service, such as a gateway.
	// Its status then says nothing about an indexer.
	NotFromService bool

	// own means that the body has the search service's own error format.
	own   bool
	text  string
	cause error
}

// Error says what was being done, what came back, and the likely remedy.
func (e *Error) Error() string {
	if e.text == "" {
		return join(": ", web.StatusLine(e.Status), e.Message)
	}
	return e.text
}

// Unwrap gives the cause when it is not the status alone: ErrSignIn, web.ErrWaitTooLong, a context's error.
func (e *Error) Unwrap() error { return e.cause }

// StatusOf returns the HTTP status behind err, or 0 if no reply came.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}

// NotFound reports whether the service itself has said that the object does not exist. Any other 404
// may come from a gateway, and proves nothing.
func NotFound(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == http.StatusNotFound && failure.own
}

// NotFromService reports whether something other than a search service answered.
func NotFromService(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.NotFromService
}

// RetryAfter returns the wait that the service asked for in the reply behind err, or zero.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.RetryAfter
	}
	return 0
}

// failure describes a request that ended in a bad status, in cause, or in both.
func (r reply) failure(cause error) *Error {
	e := &Error{cause: cause, NotFromService: errors.Is(cause, errForeignReply)}
	var answer, reason string
	if cause != nil {
		reason = web.Excerpt(cause.Error(), r.sent.secrets...)
	} else {
		reason = remedy(r.Status, r.sent)
	}
	if r.Response != nil {
		e.Status, e.RetryAfter = r.Status, r.RetryAfter
		e.RequestID = web.Excerpt(cmp.Or(r.Header.Get("Request-Id"), r.Header.Get("X-Ms-Request-Id")), r.sent.secrets...)
		if !r.OK() {
			message, own := serviceMessage(r.Response)
			e.Message, e.own = web.Excerpt(message, r.sent.secrets...), own
			if e.NotFromService = !own && (len(r.Body) > 0 || r.Status == http.StatusNotFound); e.NotFromService && r.Status == http.StatusNotFound {
				reason = errForeignReply.Error()
			}
			answer = join(": ", web.StatusLine(e.Status), strings.TrimSuffix(e.Message, "."))
		}
	}
	e.text = r.action + ": " + join("; ", answer, reason)
	if e.RequestID != "" {
		e.text += " (request id " + e.RequestID + ")"
	}
	return e
}

// serviceMessage returns the explanation in an error's body. A web page or an empty body has none. The result own is
// true if the body has the service's error format and is about an object, not about an unknown URL path.
func serviceMessage(resp *web.Response) (message string, own bool) {
	var body struct {
		Error   struct{ Message string }
		Message string
	}
	if json.Unmarshal(resp.Body, &body) == nil {
		own = body.Error.Message != "" && !strings.HasPrefix(body.Error.Message, "No HTTP resource")
		return cmp.Or(body.Error.Message, body.Message), own
	}
	text := strings.TrimSpace(string(resp.Body))
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain") && !strings.HasPrefix(text, "<") {
		return text, false
	}
	return "", false
}

// remedy names the likely cause of a refusal, which the service's own message seldom does.
func remedy(status int, sent sentCredentials) string {
	const network = "or a network rule (IP rules, a private endpoint or a security perimeter) blocks this machine"
	switch {
	case status == http.StatusUnauthorized && sent.token:
		return "the service did not accept the token: check that the identity is in the service's tenant and cloud, " +
			"and that the service allows roles (it accepts keys only by default)"
	case status == http.StatusForbidden && sent.token:
		return "the identity lacks the role Search Service Contributor on the service (Reader is not enough), " +
			"the service accepts keys only (its default), " + network
	case status == http.StatusUnauthorized:
		return "the service did not accept the API key: check that it is a current admin key of this service, " +
			"and that keys are not turned off"
	case status == http.StatusForbidden:
		return "the API key is not an admin key of this service (a query key is not enough), keys are turned off, " + network
	case status/100 == 3:
		return "the redirect was not followed, so that the credential stays with this host: check the endpoint"
	}
	return ""
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
