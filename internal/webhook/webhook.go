// Package webhook reads what Azure Event Grid delivers, in its own schema or as CloudEvents.
// It reads only the fields that it needs, because real payloads have impossible dates and repeated ids.
package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ErrNotEvents means that a body holds nothing that Event Grid could have sent.
var ErrNotEvents = errors.New("the body is not an Event Grid delivery")

// Delivery is what one request from Event Grid asks for.
type Delivery struct {
	// ValidationCode is set if the delivery is a handshake and nothing else.
	ValidationCode string
	// Blobs are the paths that changed. A rename gives two.
	Blobs []Blob
	// Ignored counts the events that change no document, or that could not be read.
	Ignored int
}

// event has the fields of both schemas.
type event struct {
	EventType string `json:"eventType"`
	Type      string `json:"type"`
	Subject   string `json:"subject"`
	Data      struct {
		API            string `json:"api"`
		URL            string `json:"url"`
		ContentLength  int64  `json:"contentLength"`
		SourceURL      string `json:"sourceUrl"`
		DestinationURL string `json:"destinationUrl"`
		ValidationCode string `json:"validationCode"`
	} `json:"data"`
}

func (e event) kind() string { return strings.ToLower(cmp.Or(e.EventType, e.Type)) }

const validation = "microsoft.eventgrid.subscriptionvalidationevent"

// Parse reads one event or a batch. It skips a malformed event and keeps the rest of the batch, because Event Grid
// does not deliver a refused batch again. An error wraps ErrNotEvents, and never quotes the body.
func Parse(body []byte) (Delivery, error) {
	batch, err := split(body)
	if err != nil {
		return Delivery{}, fmt.Errorf("%w: %w", ErrNotEvents, err)
	}
	var d Delivery
	anyHasType := len(batch) == 0
	for _, raw := range batch {
		var e event
		_ = json.Unmarshal(raw, &e) // It is valid JSON, and a field of another type leaves the others readable.
		anyHasType = anyHasType || e.kind() != ""
		if len(batch) == 1 && e.kind() == validation {
			if e.Data.ValidationCode == "" {
				return Delivery{}, fmt.Errorf("%w: its handshake has no data.validationCode", ErrNotEvents)
			}
			return Delivery{ValidationCode: e.Data.ValidationCode}, nil
		}
		blobs := e.blobs()
		if len(blobs) == 0 {
			d.Ignored++
		}
		d.Blobs = append(d.Blobs, blobs...)
	}
	if !anyHasType {
		return Delivery{}, fmt.Errorf("%w: it has no eventType or type; other senders post to /webhooks/indexers/NAME", ErrNotEvents)
	}
	return d, nil
}

func split(body []byte) ([]json.RawMessage, error) {
	var batch []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) && json.Valid(body) {
		return append(batch, body), nil
	}
	if json.Unmarshal(body, &batch) != nil || batch == nil {
		return nil, errors.New("expected JSON, either one event or a list of them")
	}
	return batch, nil
}
