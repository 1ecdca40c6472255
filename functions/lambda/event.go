package main

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"

	"github.com/aws/aws-lambda-go/events"
)

// event is what an invocation asks for. With no request, alarms or triggers, it is a tick.
type event struct {
	request *events.LambdaFunctionURLRequest
	// alarms is a batch of messages from the wake queue.
	alarms []events.SQSMessage
	// triggers is a body of POST /triggers.
	triggers []byte
	// id, if there is one, is the same each time that EventBridge delivers this event.
	id string
}

// envelope names the fields that EventBridge puts around an event's detail.
var envelope = []string{"version", "id", "detail-type", "source", "account", "time", "region", "resources", "detail"}

var errUnknownEvent = errors.New(`the event is not a Function URL request, a batch from SQS, a scheduled event or a body such as {"indexers": ["docs"]}`)

// readEvent tells the kinds of event apart. Its errors quote nothing, since a request holds a token.
func readEvent(payload []byte) (event, error) {
	if len(bytes.TrimSpace(payload)) == 0 {
		return event{}, nil
	}
	var request events.LambdaFunctionURLRequest
	if err := json.Unmarshal(payload, &request); err == nil && request.RequestContext.HTTP.Method != "" {
		return event{request: &request}, nil
	}
	var batch events.SQSEvent
	if err := json.Unmarshal(payload, &batch); err == nil && len(batch.Records) > 0 && batch.Records[0].EventSource == "aws:sqs" {
		return event{alarms: batch.Records}, nil
	}
	return readScheduled(payload)
}

// readScheduled finds triggers in the detail or, where a schedule's input replaces the event, at the top.
func readScheduled(payload []byte) (event, error) {
	var fields map[string]json.RawMessage
	if err := jsonv2.Unmarshal(payload, &fields); errors.Is(err, jsontext.ErrDuplicateName) {
		return event{}, errors.New("the event gives one of its fields twice")
	} else if err != nil {
		return event{}, errUnknownEvent
	}
	var e event
	_ = json.Unmarshal(fields["id"], &e.id) // An event without one is known by its invocation.
	detail, scheduled := fields["detail"], fields["source"] != nil || fields["detail-type"] != nil
	for _, name := range envelope {
		delete(fields, name)
	}

	var err error
	switch {
	case fields["indexers"] != nil:
		e.triggers, err = json.Marshal(fields)
	case scheduled || len(fields) == 0:
		e.triggers, err = readDetail(detail)
	default:
		err = errUnknownEvent
	}
	return e, err
}

// readDetail returns nil for an empty detail. A rule sends an object, and Scheduler sends one in a string.
func readDetail(detail []byte) ([]byte, error) {
	var quoted string
	if json.Unmarshal(detail, &quoted) == nil {
		detail = []byte(quoted)
	}
	if len(detail) == 0 {
		return nil, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(detail, &fields); err != nil {
		return nil, fmt.Errorf("the event's detail is not a JSON object: %w", err)
	}
	if len(fields) == 0 {
		return nil, nil
	}
	return detail, nil
}
