package budget

import (
	"fmt"
	"strings"
)

// Priority orders requests: a greater value goes first. The zero value is Normal.
type Priority int

// The priorities. Urgent may spend the reserve; Bulk yields to the rest.
const (
	Bulk Priority = iota - 1
	Normal
	Urgent
)

func (p Priority) String() string {
	switch p {
	case Bulk:
		return "bulk"
	case Urgent:
		return "urgent"
	default:
		return "normal"
	}
}

// MarshalText implements encoding.TextMarshaler.
func (p Priority) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText accepts a priority's name in any case. The empty string is Normal.
func (p *Priority) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "bulk":
		*p = Bulk
	case "normal", "":
		*p = Normal
	case "urgent":
		*p = Urgent
	default:
		return fmt.Errorf("%.40q is not a priority: use urgent, normal or bulk", text)
	}
	return nil
}
