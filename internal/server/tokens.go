package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/web"
)

// strongToken is the length below which a token may be guessed.
const strongToken = 16

var (
	errUnauthorized = refuse(http.StatusUnauthorized, "Authorization",
		"the token is missing or wrong: send Authorization: Bearer TOKEN (the webhook token opens only the webhook routes)")
	errReadOnly = refuse(http.StatusForbidden, "Authorization", "the read token opens only the GET routes: this needs INDEXGATE_TOKEN")
)

// access is what a token opens. Each level includes those before it.
type access int

const (
	none access = iota
	readOnly
	full
)

func (s *Server) accessOf(token string) access {
	switch {
	case s.options.Tokens.has(token):
		return full
	case s.options.ReadTokens.has(token):
		return readOnly
	}
	return none
}

// require returns the refusal for a caller who has less access than is needed.
func (a access) require(needed access) error {
	switch {
	case a >= needed:
		return nil
	case a == none:
		return errUnauthorized
	}
	return errReadOnly
}

// Tokens are the secrets that open the same routes. They never print themselves, and the zero value opens nothing.
type Tokens struct{ plain []string }

// ParseTokens reads a list that commas or lines separate. Its error repeats none of it.
func ParseTokens(list string) (Tokens, error) {
	plain := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' })
	for i := range plain {
		plain[i] = strings.TrimSpace(plain[i])
	}
	plain = slices.DeleteFunc(plain, func(token string) bool { return token == "" })
	if slices.ContainsFunc(plain, func(token string) bool { return !api.IsToken(token) }) {
		return Tokens{}, errors.New("a token holds a space or a character outside ASCII; separate several tokens with commas")
	}
	return Tokens{plain}, nil
}

// Len is the number of tokens.
func (t Tokens) Len() int { return len(t.plain) }

// Weak reports whether a token is short enough to be guessed.
func (t Tokens) Weak() bool {
	return slices.ContainsFunc(t.plain, func(token string) bool { return len(token) < strongToken })
}

// Overlap reports whether a token is in both lists.
func (t Tokens) Overlap(other Tokens) bool { return slices.ContainsFunc(other.plain, t.has) }

// Format hides the tokens from every verb of package fmt.
func (Tokens) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, web.Redacted) }

// has takes the same time whichever token matches, and however nearly. Digests hide the lengths too.
func (t Tokens) has(presented string) bool {
	digest, found := sha256.Sum256([]byte(presented)), 0
	for _, token := range t.plain {
		want := sha256.Sum256([]byte(token))
		found |= subtle.ConstantTimeCompare(digest[:], want[:])
	}
	return found == 1
}

// bearer returns the token of the Authorization header, or "".
func bearer(r *http.Request) string {
	if words := strings.Fields(r.Header.Get("Authorization")); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		return words[1]
	}
	return ""
}

// queryToken returns the token of the URL, or "". No token has a space, so one stands for a + that was not escaped.
func queryToken(r *http.Request) string {
	return strings.ReplaceAll(r.URL.Query().Get("token"), " ", "+")
}

// opensWebhooks takes only a webhook token from the URL, because URLs end up in other people's logs.
func (s *Server) opensWebhooks(r *http.Request) bool {
	return s.options.Tokens.has(bearer(r)) || s.options.WebhookTokens.has(bearer(r)) || s.options.WebhookTokens.has(queryToken(r))
}
