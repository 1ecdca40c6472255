package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Format is the version of everything stored. Raise it, with a migration, when an older release could
// misread what a newer one writes.
const Format = 2

// TokenLength is the length of a Token.
const TokenLength = 8

// ErrNewerFormat means that an item was written by a later release. It is left untouched.
var ErrNewerFormat = errors.New("it was written by a newer indexgate; upgrade this one")

// UnreadableError is a stored item that is damaged, or of a newer format.
type UnreadableError struct {
	// Name is the item's key without its collection's prefix.
	Name, Key, Version string
	Err                error
}

func (e *UnreadableError) Error() string { return fmt.Sprintf("stored item %q %v", e.Key, e.Err) }

// Unwrap gives ErrNewerFormat, or the decoder's error.
func (e *UnreadableError) Unwrap() error { return e.Err }

// Damaged returns the item if err reports a damaged one. An item in a newer format does not count as damaged.
func Damaged(err error) (*UnreadableError, bool) {
	unreadable, ok := errors.AsType[*UnreadableError](err)
	return unreadable, ok && !errors.Is(err, ErrNewerFormat)
}

// Header begins every stored document.
type Header struct {
	Format int `json:"format"`
	// Writes holds the tokens of the latest writes, newest last. A writer whose reply was lost looks for its own
	// token here.
	Writes  string `json:"writes"`
	version string
}

// Document is a type that embeds Header, and can be copied for a change.
type Document[T any] interface {
	*T
	header() *Header
	// Clone returns a copy that can be changed without changing the original.
	Clone() *T
}

// opener is a document that needs more than decoding.
type opener interface {
	// Open checks a document that was just decoded from data, and migrates it if its format is an older one.
	Open(data []byte) error
}

func (h *Header) header() *Header { return h } //nolint:unused // Collection calls it through a type parameter.

// Stored reports whether the document exists in the store.
func (h *Header) Stored() bool { return h.version != "" }

// Version is the store's version of the document.
func (h *Header) Version() string { return h.version }

func (h *Header) lastWrite() string { return h.Writes[max(0, len(h.Writes)-TokenLength):] }

func (h *Header) listsEveryWriteSince(earlier *Header) bool {
	return len(h.Writes) < keptWrites*TokenLength || earlier.Stored() && strings.Contains(h.Writes, earlier.lastWrite())
}

func decode[T any, D Document[T]](data []byte) (D, error) {
	doc := D(new(T))
	err := json.Unmarshal(data, doc)
	if err != nil { // a newer format may not fit our types, and must still be named as the cause
		_ = json.Unmarshal(data, doc.header())
	}
	format := doc.header().Format
	switch opened, opens := any(doc).(opener); {
	case format > Format:
		return nil, fmt.Errorf("has format %d, and this release reads %d: %w", format, Format, ErrNewerFormat)
	case err == nil && format < 1:
		err = errors.New("it has no format")
	case err == nil && opens:
		err = opened.Open(data)
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return doc, nil
}

// Token writes 40 random bits as TokenLength characters that are safe in a URL.
func Token(bits uint64) string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	var text [TokenLength]byte
	for i := range text {
		text[i], bits = alphabet[bits%32], bits/32
	}
	return string(text[:])
}
