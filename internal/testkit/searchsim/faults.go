package searchsim

import (
	"errors"
	"net"
	"net/http"
	"slices"
	"time"
)

// Forever is the Fault.Times of a fault that lasts until ClearFaults.
const Forever = -1

// ErrDropped is what an in-process client gets when a fault drops the connection.
var ErrDropped = errors.New("searchsim: connection dropped")

// Fault spoils the requests that it matches. Set one of Status, Drop, Hang and WrongDate.
type Fault struct {
	// Kind, Method and Indexer choose requests. Empty matches all.
	Kind    Kind
	Method  string
	Indexer string
	// Skip lets this many matching requests through first.
	Skip int
	// Times is how many requests it spoils. Default: one. See Forever.
	Times int

	// After lets the request take effect, and spoils only its reply.
	After bool
	// Status is answered with Body, which may be empty, and any RetryAfter and Header.
	Status     int
	Body       string
	RetryAfter string
	Header     http.Header
	// Drop closes the connection with no reply.
	Drop bool
	// Hang gives no reply until the request's context ends.
	Hang bool
	// WrongDate answers as usual, with a Date header that is off by this much.
	WrongDate time.Duration
}

// Inject adds faults. A request meets the oldest that matches and is not used up.
func (s *Service) Inject(faults ...Fault) {
	s.lock()
	defer s.mu.Unlock()
	for _, f := range faults {
		if f.Status == 0 && !f.Drop && !f.Hang && f.WrongDate == 0 {
			panic("searchsim: a Fault needs Status, Drop, Hang or WrongDate")
		}
		s.faults = append(s.faults, &f)
	}
}

// ClearFaults removes all that Inject added.
func (s *Service) ClearFaults() {
	s.lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// Intercept shows hook each request before it takes effect; nil removes the hook.
// A fault that it returns outranks those injected, and applies whatever its
// matching fields say. The hook may call the Service, and may run concurrently.
func (s *Service) Intercept(hook func(Request) *Fault) {
	s.lock()
	defer s.mu.Unlock()
	s.intercept = hook
}

// GatewayPage is the web page with which a proxy in front of the service answers in its place.
func GatewayPage(kind Kind, status int) Fault {
	return Fault{Kind: kind, Status: status, Header: http.Header{"Content-Type": {"text/html"}}, Body: "<html><body>Gateway</body></html>"}
}

// EmptyHistory is a status with no entries, whatever the indexer has done.
func EmptyHistory() Fault {
	return Fault{Kind: KindStatus, Status: http.StatusOK, Body: `{"status":"running","lastResult":null,"executionHistory":[]}`}
}

// ErrorBody is Azure's envelope around a message, for Fault.Body.
func ErrorBody(message string) string {
	return string(encode(object{"error": object{"code": "", "message": message}}))
}

// takeFault uses up one turn of the injected fault that req meets, if any.
func (s *Service) takeFault(req Request) *Fault {
	for i, f := range s.faults {
		if !f.matches(req) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		if f.Times > 1 {
			f.Times--
		} else if f.Times != Forever {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return f
	}
	return nil
}

func (f *Fault) matches(req Request) bool {
	return (f.Kind == "" || f.Kind == req.Kind) &&
		(f.Method == "" || f.Method == req.HTTP.Method) &&
		(f.Indexer == "" || f.Indexer == req.Name)
}

func (f *Fault) strike(r *http.Request) (reply, error) {
	switch {
	case f.Drop:
		return reply{}, ErrDropped
	case f.Hang:
		<-r.Context().Done()
		return reply{}, r.Context().Err()
	}
	out := reply{status: f.Status, header: f.Header.Clone()}
	if f.Body != "" {
		out.body = net.Buffers{[]byte(f.Body)}
	}
	if f.RetryAfter != "" {
		out = out.withHeader("Retry-After", f.RetryAfter)
	}
	return out, nil
}
