package entra

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"indexgate/internal/clock"
)

const (
	// renewAhead is how long before it expires a token is renewed. A short-lived token is renewed at half its life.
	renewAhead = 5 * time.Minute
	// pauseAfterFailure keeps a scan of a thousand indexers from making a thousand failed exchanges.
	pauseAfterFailure = 10 * time.Second
	exchangeTimeout   = 90 * time.Second
)

// source gets a token. Its errors hold no secret.
type source func(context.Context) (azcore.AccessToken, error)

// bearer signs requests with a token that it renews as needed.
type bearer struct {
	method string
	source source
	clock  clock.Clock
	mask   func(string)

	// lock guards the fields below. It is a channel so that a caller can stop waiting when its context ends.
	lock             chan struct{}
	token            string
	failure          error
	renewAt, expires time.Time
}

func newBearer(s Settings, method string, source source) *bearer {
	return &bearer{method: method, source: source, clock: s.Clock, mask: s.Mask, lock: make(chan struct{}, 1)}
}

// String names the sign-in method, and keeps the token out of anything that prints the credential.
func (b *bearer) String() string { return b.method }

// Authorize implements search.Credential.
func (b *bearer) Authorize(ctx context.Context, req *http.Request) error {
	token, err := b.GetToken(ctx, policy.TokenRequestOptions{})
	if err == nil {
		req.Header.Set("Authorization", "Bearer "+token.Token)
	}
	return err
}

// GetToken implements azcore.TokenCredential, for the one scope that the source asks for.
// While renewal fails, the old token is used until it expires.
func (b *bearer) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	select {
	case b.lock <- struct{}{}:
		defer func() { <-b.lock }()
	case <-ctx.Done():
		return azcore.AccessToken{}, ctx.Err()
	}
	if !b.now().Before(b.renewAt) {
		err := b.renew(ctx)
		if ctx.Err() != nil {
			return azcore.AccessToken{}, ctx.Err() // Not recorded as a failure, since the next caller may have more time.
		}
		if b.failure = err; err != nil {
			b.renewAt = b.now().Add(pauseAfterFailure)
		}
	}
	if b.failure != nil && !b.now().Before(b.expires) {
		return azcore.AccessToken{}, fmt.Errorf("%s: %w", b.method, b.failure)
	}
	return azcore.AccessToken{Token: b.token, ExpiresOn: b.expires}, nil
}

func (b *bearer) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	token, err := b.source(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("no token within %s", exchangeTimeout)
	case err != nil:
		return err
	case token.Token == "":
		return errors.New("the reply holds no token")
	}
	b.mask(token.Token)
	// azidentity sets ExpiresOn by the machine's clock, so convert it to a lifetime and add that to our clock.
	life := time.Until(token.ExpiresOn)
	b.token, b.failure, b.expires = token.Token, nil, b.now().Add(life)
	b.renewAt = b.expires.Add(-min(renewAhead, life/2))
	return nil
}

// now drops the monotonic reading, which stops while a laptop sleeps although the token keeps ageing.
func (b *bearer) now() time.Time { return b.clock.Now().Round(0) }
