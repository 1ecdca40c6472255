package searchsim

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"time"
)

// reply is a response. Its body is in pieces, so that cached ones are not copied.
type reply struct {
	status int
	header http.Header
	body   net.Buffers
}

func jsonReply(status int, v any) reply {
	return reply{status: status, body: net.Buffers{encode(v)}}
}

func failure(status int, format string, args ...any) reply {
	return reply{status: status, body: net.Buffers{[]byte(ErrorBody(fmt.Sprintf(format, args...)))}}
}

func (r reply) withHeader(name, value string) reply {
	if r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(name, value)
	return r
}

func (r reply) length() (n int64) {
	for _, piece := range r.body {
		n += int64(len(piece))
	}
	return n
}

// Client returns a client whose requests, to any host, reach the service in process.
func (s *Service) Client() *http.Client { return &http.Client{Transport: s} }

// RoundTrip implements http.RoundTripper, with no sockets.
func (s *Service) RoundTrip(r *http.Request) (*http.Response, error) {
	out, err := s.exchange(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Status: strconv.Itoa(out.status) + " " + http.StatusText(out.status), StatusCode: out.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: out.header, ContentLength: out.length(), Body: io.NopCloser(&out.body), Request: r,
	}, nil
}

// ServeHTTP implements http.Handler.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out, err := s.exchange(r)
	if err != nil {
		panic(http.ErrAbortHandler) // net/http's way to drop a connection
	}
	maps.Copy(w.Header(), out.header)
	if n := out.length(); n > 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(n, 10))
	}
	w.WriteHeader(out.status)
	_, _ = out.body.WriteTo(w) // a client that has left needs no answer
}

// exchange takes a request through latency and faults. An error means no reply.
func (s *Service) exchange(r *http.Request) (reply, error) {
	req, err := s.receive(r)
	if err != nil {
		return reply{}, err
	}
	id, fault := s.arrive(req)
	var out reply
	var wrongDate time.Duration
	if fault != nil && fault.WrongDate != 0 {
		wrongDate, fault = fault.WrongDate, nil
	}
	if fault == nil || fault.After {
		out = s.answer(req)
	}
	if fault != nil {
		if out, err = fault.strike(r); err != nil {
			return reply{}, err
		}
	}
	if len(out.body) > 0 && out.header.Get("Content-Type") == "" {
		out = out.withHeader("Content-Type", "application/json; odata.metadata=minimal; charset=utf-8")
	}
	return out.withHeader("Date", s.cfg.Now().Add(wrongDate).UTC().Format(http.TimeFormat)).
		withHeader("Request-Id", fmt.Sprintf("00000000-0000-4000-8000-%012d", id)), nil
}

func (s *Service) receive(r *http.Request) (req Request, err error) {
	req = s.classify(r)
	if r.Body != nil {
		req.body, err = io.ReadAll(r.Body)
		_ = r.Body.Close()
	}
	if err == nil && s.cfg.Latency > 0 {
		err = s.cfg.Sleep(r.Context(), s.cfg.Latency)
	}
	if err != nil {
		return req, err
	}
	return req, r.Context().Err()
}

// arrive counts a request, and finds the fault that it meets.
func (s *Service) arrive(req Request) (id int, fault *Fault) {
	s.mu.Lock()
	s.requests[req.Kind]++
	s.lastRequestID++
	id, hook := s.lastRequestID, s.intercept
	s.mu.Unlock()
	if hook != nil {
		if fault := hook(req); fault != nil {
			return id, fault
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return id, s.takeFault(req)
}
