package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"indexgate/internal/web"
)

const keyHeader = "Api-Key"

// ErrSignIn wraps a Credential's error, which means that the request was not sent. A 401 or 403 from the service does
// not wrap it; use StatusOf for those.
var ErrSignIn = errors.New("cannot sign in")

// Credential signs requests. It must be safe for concurrent use.
type Credential interface {
	Authorize(ctx context.Context, req *http.Request) error
}

// Key is an admin key. It never prints itself.
type Key string

// Authorize implements Credential.
func (k Key) Authorize(_ context.Context, req *http.Request) error {
	key := strings.TrimSpace(string(k))
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the API key is empty, or holds a space, a line break or a character outside ASCII: copy it again")
	}
	req.Header.Set(keyHeader, key)
	return nil
}

// Format hides the key from every verb of package fmt.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, web.Redacted) }

// MarshalText hides the key from JSON and from structured logs.
func (Key) MarshalText() ([]byte, error) { return []byte(web.Redacted), nil }

// signInFailure wraps a credential's error in ErrSignIn, unless the caller's context has ended.
func signInFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("sign-in did not finish: %w", ctx.Err())
	}
	return fmt.Errorf("%w: %w", ErrSignIn, err)
}

// sentCredentials records the credentials that a request's tries carried, so that errors can redact them.
type sentCredentials struct {
	token   bool
	secrets []string
}

func (p *sentCredentials) record(header http.Header) {
	secret := header.Get(keyHeader)
	if _, token, ok := strings.Cut(header.Get("Authorization"), " "); ok {
		p.token, secret = true, token
	}
	if !slices.Contains(p.secrets, secret) {
		p.secrets = append(p.secrets, secret)
	}
}
