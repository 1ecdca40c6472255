package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"indexgate/internal/rules"
	"indexgate/internal/web"
)

// KeyHeader carries the key that makes a repeated request count once.
const KeyHeader = "Idempotency-Key"

var errForeignReply = errors.New("the reply is not what an indexgate function sends: check its URL")

// IDs is the body of POST /triggers/find and /triggers/withdraw.
type IDs struct {
	IDs []string `json:"ids"`
}

// Pause is the reply to POST /queue/pause and /queue/resume.
type Pause struct {
	Paused bool `json:"paused"`
}

// Client calls one function. It is safe for concurrent use, and repeats a call that may yet pass.
// A refusal by the function is a *Problem; anything else that answers in its place is a plain error.
type Client struct {
	base  string
	token string
	web   *web.Client
}

// NewClient returns a client of the function at address. It makes no request, and its errors repeat
// neither argument.
func NewClient(address, token string, config web.Config) (*Client, error) {
	u, err := web.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the function's URL: %w", err)
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the function's URL has a user name, query or fragment: give it as https://HOST")
	}
	token = strings.TrimSpace(token)
	if !IsToken(token) {
		return nil, errors.New("the function's token is empty, or holds a comma, a space or a character outside ASCII: give one token")
	}
	base := url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}
	return &Client{base: base.String(), token: token, web: web.New(config)}, nil
}

// IsToken reports whether text could be one of the function's tokens.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' })
}

// Submit hands triggers over. A later call with the same key gets the same triggers. With no key,
// one is made up, so that a reply which is lost on the way does not double them.
func (c *Client) Submit(ctx context.Context, request TriggerRequest, key string) ([]Trigger, error) {
	reply, err := c.send[Triggers](ctx, call{"submit the triggers", http.MethodPost, "/triggers", "triggers", request, cmp.Or(key, rand.Text())})
	return reply.Triggers, err
}

// Find returns the triggers, in the order of their ids.
func (c *Client) Find(ctx context.Context, ids []string) ([]Trigger, error) {
	reply, err := c.post[Triggers](ctx, "read the triggers", "/triggers/find", "triggers", IDs{ids})
	return reply.Triggers, err
}

// Withdraw cancels those of the triggers that are still waiting, and returns them all.
func (c *Client) Withdraw(ctx context.Context, ids []string) ([]Trigger, error) {
	reply, err := c.post[Triggers](ctx, "withdraw the triggers", "/triggers/withdraw", "triggers", IDs{ids})
	return reply.Triggers, err
}

// Check asks whether runs may start. It reserves nothing.
func (c *Client) Check(ctx context.Context, request CheckRequest) (Decision, error) {
	return c.post[Decision](ctx, "check the budget", "/check", "reason", request)
}

// Budget returns the budget as the function sees it.
func (c *Client) Budget(ctx context.Context) (Budget, error) {
	return c.get[Budget](ctx, "ask the function for the budget", "/budget", "readAt")
}

// Queue returns what is waiting, running, failed or unrouted.
func (c *Client) Queue(ctx context.Context) (Queue, error) {
	return c.get[Queue](ctx, "read the queue", "/queue", "waiting")
}

// Indexer says whether an indexer is up to date.
func (c *Client) Indexer(ctx context.Context, name string) (Indexer, error) {
	return c.get[Indexer](ctx, "read the indexer", "/indexers/"+url.PathEscape(name), "upToDate")
}

// Rules returns the rules in force.
func (c *Client) Rules(ctx context.Context) (rules.Set, error) {
	return c.get[rules.Set](ctx, "read the rules", "/rules", "rules")
}

// ApplyRules replaces the rules.
func (c *Client) ApplyRules(ctx context.Context, set rules.Set) (RulesApplied, error) {
	return c.send[RulesApplied](ctx, call{action: "apply the rules", method: http.MethodPut, path: "/rules", member: "changes", body: set})
}

// Pause stops the function from starting runs. It still accepts triggers.
func (c *Client) Pause(ctx context.Context) error {
	_, err := c.post[Pause](ctx, "pause the queue", "/queue/pause", "paused", nil)
	return err
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context) error {
	_, err := c.post[Pause](ctx, "resume the queue", "/queue/resume", "paused", nil)
	return err
}

// Retry makes new triggers for the failed ones of the indexers that the patterns name, or of all.
func (c *Client) Retry(ctx context.Context, patterns []string) ([]Trigger, error) {
	reply, err := c.post[Triggers](ctx, "retry the failed triggers", "/queue/retry", "triggers", Selection{patterns})
	return reply.Triggers, err
}

// Cancel cancels the triggers of the indexers that the patterns name. There must be a pattern.
func (c *Client) Cancel(ctx context.Context, patterns []string) (Cancellation, error) {
	return c.post[Cancellation](ctx, "cancel the triggers", "/queue/cancel", "cancelled", Selection{patterns})
}

// call is one request. Its action opens the error's message.
type call struct {
	action, method, path string
	// member is a name that the function's reply always has, and that a gateway's JSON would not.
	member string
	body   any
	key    string
}

func (c *Client) get[Reply any](ctx context.Context, action, path, member string) (Reply, error) {
	return c.send[Reply](ctx, call{action: action, method: http.MethodGet, path: path, member: member})
}

func (c *Client) post[Reply any](ctx context.Context, action, path, member string, body any) (Reply, error) {
	return c.send[Reply](ctx, call{action: action, method: http.MethodPost, path: path, member: member, body: body})
}

func (c *Client) send[Reply any](ctx context.Context, call call) (Reply, error) {
	var reply Reply
	body, err := c.exchange(ctx, call)
	if err == nil && (json.Unmarshal(body, &reply) != nil || !bytes.Contains(body, []byte(strconv.Quote(call.member)))) {
		err = errForeignReply
	}
	if err != nil {
		return reply, fmt.Errorf("%s: %w", call.action, err)
	}
	return reply, nil
}

func (c *Client) exchange(ctx context.Context, call call) ([]byte, error) {
	request := web.Request{
		Method: call.method, URL: c.base + call.path, Repeatable: true,
		Header: http.Header{"Authorization": {"Bearer " + c.token}, "Accept": {"application/json, " + ProblemType}},
	}
	if call.key != "" {
		request.Header.Set(KeyHeader, call.key)
	}
	if call.body != nil {
		var err error
		if request.Body, err = json.Marshal(call.body); err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.web.Do(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case !response.OK():
		return nil, &ReplyError{Status: response.Status, RetryAfter: response.RetryAfter, Err: c.refusal(response)}
	}
	return response.Body, nil
}

// refusal reads an error reply. One that is no Problem comes from a proxy or from the wrong host, so
// its status must not be taken for the function's word on a trigger or an indexer.
func (c *Client) refusal(response *web.Response) error {
	var problem Problem
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if mediaType != ProblemType || json.Unmarshal(response.Body, &problem) != nil {
		return fmt.Errorf("%s, and not from an indexgate function: check its URL and its logs", web.StatusLine(response.Status))
	}
	return &Problem{
		Title: http.StatusText(response.Status), Status: response.Status,
		Detail: web.Excerpt(problem.Detail, c.token), Field: web.Excerpt(problem.Field, c.token),
	}
}
