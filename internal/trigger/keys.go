package trigger

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
)

// keyLimit is how many idempotency keys a set keeps.
func keyLimit(reset bool) int {
	if reset {
		return 8
	}
	return 24
}

// key ties the hash of an idempotency key to the trigger that it made.
type key struct {
	Hash   string `json:"k"`
	Number Number `json:"s"`
}

// keys is oldest first.
type keys []key

func hashKey(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

func (k keys) find(text string) (Number, bool) {
	if text == "" {
		return 0, false
	}
	hash := hashKey(text)
	i := slices.IndexFunc(k, func(known key) bool { return known.Hash == hash })
	if i < 0 {
		return 0, false
	}
	return k[i].Number, true
}

func (k keys) with(text string, n Number, limit int) keys {
	added := key{hashKey(text), n}
	rest := slices.DeleteFunc(slices.Clone(k), func(old key) bool { return old.Hash == added.Hash })
	return append(rest[max(0, len(rest)-limit+1):], added)
}
