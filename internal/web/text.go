package web

import (
	"strings"

	"indexgate/internal/text"
)

const (
	// Redacted is the text that replaces a secret.
	Redacted = "[redacted]"
	// shortestSecret keeps a placeholder such as "secret" from being cut out of ordinary words.
	shortestSecret = 8
	maxExcerpt     = 1000
)

// Redact takes the secrets out of s.
func Redact(s string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			s = strings.ReplaceAll(s, secret, Redacted)
		}
	}
	return s
}

// Excerpt prepares a server's text for an error message: one line of limited length, with no control characters and
// none of the secrets.
func Excerpt(s string, secrets ...string) string {
	return text.Clip(Redact(s, secrets...), maxExcerpt)
}
