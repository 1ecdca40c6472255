package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/web"
)

// strongToken is the length below which a token may be guessed.
const strongToken = 16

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
