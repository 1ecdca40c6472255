package peers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-lambda-go/events"
)

// FunctionURL is an address for [Lambda.Client]. Nothing is sent to that host.
const FunctionURL = "https://indexgate.lambda-url.example"

// TickEvent is what EventBridge Scheduler sends when a schedule has no input.
const TickEvent = `{"version":"0","source":"aws.scheduler","detail-type":"Scheduled Event","detail":"{}"}`

// BuildLambda compiles the Lambda function as a release does, but for this machine.
func BuildLambda(t testing.TB) string {
	t.Helper()
	return Build(t, "./functions/lambda", "-tags=lambda.norpc", "-ldflags=-s -w")
}

// Lambda is one instance of a function under the runtime emulator.
type Lambda struct {
	*Process
	invocations string
	// turn makes callers wait for each other, since the emulator refuses a second invocation.
	turn sync.Mutex
}

// StartLambda starts the emulator, which runs the command at the first invocation. Each of env is
// NAME=VALUE. An AWS service that env does not point at a peer is a closed port on loopback.
func StartLambda(t testing.TB, env []string, command ...string) *Lambda {
	t.Helper()
	address := FreeAddress(t)
	env = append([]string{
		"AWS_REGION=" + region, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + accessKey,
		"AWS_ENDPOINT_URL=http://" + FreeAddress(t),
		"AWS_LAMBDA_FUNCTION_NAME=indexgate", "AWS_LAMBDA_FUNCTION_MEMORY_SIZE=128", "AWS_LAMBDA_FUNCTION_TIMEOUT=116",
	}, env...)
	args := []string{"--runtime-interface-emulator-address", address, "--runtime-api-address", FreeAddress(t), "--log-level", "error"}
	process := Start(t, address, env, Tool(t, "aws-lambda-rie"), append(args, command...)...)
	return &Lambda{Process: process, invocations: "http://" + address + "/2015-03-31/functions/function/invocations"}
}

// Invoke sends an event and returns the reply. The function's error, crash or timeout is an error.
func (l *Lambda) Invoke(ctx context.Context, event []byte) ([]byte, error) {
	l.turn.Lock()
	defer l.turn.Unlock()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.invocations, bytes.NewReader(event))
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	// The emulator answers 200 to a timeout, in plain text, and to the function's own error.
	if resp.StatusCode != http.StatusOK || bytes.HasPrefix(reply, []byte("Task timed out")) || bytes.HasPrefix(reply, []byte(`{"error`)) {
		return nil, fmt.Errorf("the invocation failed with %d: %s", resp.StatusCode, reply)
	}
	return reply, nil
}

// Tick sends the scheduled event of one tick.
func (l *Lambda) Tick(t testing.TB) {
	t.Helper()
	if _, err := l.Invoke(t.Context(), []byte(TickEvent)); err != nil {
		t.Fatalf("tick: %v", err)
	}
}

// Client sends each request, whatever its host, through the function's URL.
func (l *Lambda) Client() *http.Client { return &http.Client{Transport: l} }

// RoundTrip plays the Function URL, which turns a request into an event and the reply into a response.
func (l *Lambda) RoundTrip(req *http.Request) (*http.Response, error) {
	event, err := eventOf(req)
	if err != nil {
		return nil, err
	}
	payload, err := l.Invoke(req.Context(), event)
	if err != nil {
		return nil, err
	}
	var reply events.LambdaFunctionURLResponse
	if err := json.Unmarshal(payload, &reply); err != nil {
		return nil, err
	}
	var body io.Reader = strings.NewReader(reply.Body)
	if reply.IsBase64Encoded {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	header := http.Header{"Set-Cookie": reply.Cookies}
	for name, value := range reply.Headers {
		header.Set(name, value)
	}
	return &http.Response{StatusCode: reply.StatusCode, Header: header, Body: io.NopCloser(body), ContentLength: -1, Request: req}, nil
}

func eventOf(req *http.Request) ([]byte, error) {
	event := events.LambdaFunctionURLRequest{
		Version: "2.0", RawPath: cmp.Or(req.URL.EscapedPath(), "/"), RawQueryString: req.URL.RawQuery,
		Headers: map[string]string{"host": req.URL.Host, "x-forwarded-proto": "https"},
	}
	event.RequestContext.DomainName = req.URL.Host
	event.RequestContext.HTTP = events.LambdaFunctionURLRequestContextHTTPDescription{
		Method: req.Method, Path: req.URL.Path, Protocol: "HTTP/1.1", SourceIP: "127.0.0.1",
	}
	for name, values := range req.Header {
		event.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	for _, cookie := range req.Cookies() {
		event.Cookies = append(event.Cookies, cookie.String())
	}
	if req.Body != nil {
		defer req.Body.Close()
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		if event.Body = string(body); !strings.Contains(req.Header.Get("Content-Type"), "json") {
			event.Body, event.IsBase64Encoded = base64.StdEncoding.EncodeToString(body), true
		}
	}
	return json.Marshal(event)
}

// PeakMemory is the most resident memory, in bytes, that the function's process has had. It needs Linux.
func (l *Lambda) PeakMemory(t testing.TB) int64 {
	t.Helper()
	return peakMemory(t, l.function(t))
}

// Crash is kill -9 of the function's process. The emulator starts another at the next invocation.
func (l *Lambda) Crash(t testing.TB) {
	t.Helper()
	if process, err := os.FindProcess(l.function(t)); err == nil {
		_ = process.Kill() // It may have ended already.
	}
}

// function returns the id of the function's process.
func (l *Lambda) function(t testing.TB) (pid int) {
	t.Helper()
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", l.cmd.Process.Pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // A thread that has ended has no list, and no child.
		if _, err := fmt.Sscan(string(children), &pid); err == nil {
			return pid
		}
	}
	t.Fatal("/proc shows no running function under the emulator")
	return 0
}
