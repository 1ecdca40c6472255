package entra

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/golang-jwt/jwt/v5"

	"indexgate/internal/search"
	"indexgate/internal/web"
)

// app is an application registration, or a user-assigned identity with a federated credential.
type app struct{ client, tenant string }

// authority exchanges an app's secret or assertion for a token. Each exchange creates a new azidentity credential, so
// that tokens are cached only in bearer. Instance discovery is off, because the authority's host is either well known
// or chosen by the user.
type authority struct {
	request policy.TokenRequestOptions
	options azcore.ClientOptions
	mask    func(string)
}

func newAuthority(s Settings) (authority, error) {
	a, standard := authority{request: s.tokenRequest(), mask: s.Mask}, cloudOf(s.Endpoint).authority
	host := cmp.Or(s.env("AZURE_AUTHORITY_HOST"), standard)
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	u, err := web.ParseURL(host)
	if err != nil || u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		return a, errors.New("AZURE_AUTHORITY_HOST must be an https URL such as " + standard)
	}
	a.options.Cloud.ActiveDirectoryAuthorityHost = u.String()
	a.options.Transport = transporter{web.New(web.Config{Clock: s.Clock, Transport: s.Transport, OnRetry: s.OnRetry})}
	a.options.Retry = policy.RetryOptions{MaxRetries: -1} // The transporter retries.
	return a, nil
}

func (a authority) bySecret(app app, secret search.Key) source {
	return func(ctx context.Context) (azcore.AccessToken, error) {
		credential, err := azidentity.NewClientSecretCredential(app.tenant, app.client, string(secret),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: a.options, DisableInstanceDiscovery: true})
		if err != nil {
			return azcore.AccessToken{}, err
		}
		token, err := credential.GetToken(ctx, a.request)
		return token, shortError(err, string(secret), url.QueryEscape(string(secret)))
	}
}

func (a authority) byAssertion(app app, fetch func(context.Context) (string, error)) source {
	return func(ctx context.Context) (azcore.AccessToken, error) {
		assertion, err := fetch(ctx)
		if err != nil {
			return azcore.AccessToken{}, fmt.Errorf("get an assertion: %w", err)
		}
		if assertion = strings.TrimSpace(assertion); assertion == "" {
			return azcore.AccessToken{}, errors.New("the assertion is empty")
		}
		a.mask(assertion)
		credential, err := azidentity.NewClientAssertionCredential(app.tenant, app.client,
			func(context.Context) (string, error) { return assertion, nil },
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: a.options, DisableInstanceDiscovery: true})
		if err != nil {
			return azcore.AccessToken{}, err
		}
		token, err := credential.GetToken(ctx, a.request)
		if refusal := responseOf(err); refusal != nil && refusal.StatusCode < http.StatusInternalServerError { //nolint:bodyclose // The library has read and closed it.
			return token, fmt.Errorf("%s%w", describeAssertion(assertion), shortError(err, assertion))
		}
		return token, shortError(err, assertion)
	}
}

// assertionFile reads the token that Kubernetes keeps fresh for a workload identity.
func assertionFile(path string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) {
		assertion, err := os.ReadFile(path)
		return string(assertion), err
	}
}

// describeAssertion gives the three claims that a federated credential must match exactly.
func describeAssertion(assertion string) string {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(assertion, &claims); err != nil {
		return ""
	}
	return fmt.Sprintf("the app needs a federated credential for what was sent (subject %q, issuer %q, audience %q): ",
		claims.Subject, claims.Issuer, strings.Join(claims.Audience, " "))
}

// responseOf returns the reply behind an error of azidentity's, or nil.
func responseOf(err error) *http.Response {
	if failure, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok {
		return failure.RawResponse
	}
	return nil
}

// shortError reduces an azidentity error, which quotes whole replies, to one line with no secret.
func shortError(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	reply := responseOf(err) //nolint:bodyclose // The library has read and closed it.
	if reply == nil {
		message, _, _ := strings.Cut(err.Error(), " To troubleshoot, visit")
		return errors.New(web.Excerpt(message, secrets...))
	}
	message := web.StatusLine(reply.StatusCode)
	var body struct {
		Description string `json:"error_description"`
		Message     string `json:"message"`
	}
	if payload, err := runtime.Payload(reply); err == nil && json.Unmarshal(payload, &body) == nil {
		message += ": " + cmp.Or(body.Description, body.Message, "no reason given")
	}
	return errors.New(web.Excerpt(message, secrets...))
}

// transporter sends azidentity's requests under package web's rules for waits, sizes and redirects.
type transporter struct{ client *web.Client }

func (t transporter) Do(req *http.Request) (*http.Response, error) {
	// A second token does no harm.
	request := web.Request{Method: req.Method, URL: req.URL.String(), Header: req.Header, Repeatable: true}
	if req.Body != nil {
		var err error
		if request.Body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	reply, err := t.client.Do(req.Context(), request)
	if err != nil {
		return nil, err
	}
	body := io.NopCloser(bytes.NewReader(reply.Body))
	return &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: body, Request: req}, nil
}
