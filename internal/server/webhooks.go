package server

import (
	"errors"
	"fmt"
	"net/http"

	"indexgate/internal/names"
	"indexgate/internal/queue"
	"indexgate/internal/server/auth"
	"indexgate/internal/webhook"
)

var errWebhookUnauthorized = refuse(http.StatusUnauthorized, "Authorization",
	"the token is missing or wrong: send Authorization: Bearer TOKEN, or add the webhook token as ?token=TOKEN")

func (s *Server) indexerWebhook(r *http.Request) (reply, error) {
	if !s.guard.OpensWebhooks(r) {
		return anonymousDelivery(r)
	}
	body, err := readBody(r, maxOpenBody, maxWebhookBody)
	if err != nil {
		return reply{}, err
	}
	name := parameter(r)
	if !names.IsName(name) {
		return reply{}, badField("name", fmt.Errorf("%.60q is not one indexer's name; POST /triggers takes lists and globs", name))
	}
	if delivery, _ := webhook.Parse(body); delivery.ValidationCode != "" { // Any other body is a trigger.
		return eventGridHandshake(delivery)
	}
	answer, err := s.accept(r, queue.Request{Patterns: []string{name}})
	return answer, forThirdParty(err)
}

func (s *Server) blobWebhook(r *http.Request) (reply, error) {
	if !s.guard.OpensWebhooks(r) {
		return anonymousDelivery(r)
	}
	body, err := readBody(r, maxBody, maxBody)
	if err != nil {
		return reply{}, err
	}
	delivery, err := webhook.Parse(body)
	if err != nil {
		return reply{}, refuse(http.StatusBadRequest, "", "%v", err)
	}
	if delivery.ValidationCode != "" {
		return eventGridHandshake(delivery)
	}
	if delivery.Ignored > 0 {
		s.options.Log.InfoContext(r.Context(), "ignored events that change no blob", "events", delivery.Ignored)
	}
	if len(delivery.Blobs) == 0 {
		return triggersReply(http.StatusAccepted, nil, nil)
	}
	triggers, err := s.options.Queue.SubmitBlobs(r.Context(), delivery.Blobs)
	return triggersReply(http.StatusAccepted, triggers, forThirdParty(err))
}

// forThirdParty keeps the store's errors, and the names of other indexers, from a webhook's sender.
func forThirdParty(err error) error {
	if unknown, ok := errors.AsType[*names.NotFoundError](err); ok {
		return refuse(http.StatusNotFound, "name", "%v", &names.NotFoundError{Pattern: unknown.Pattern})
	}
	return withoutCause(err)
}

// anonymousDelivery serves a caller without a good token, who may only send Event Grid's validation handshake.
// A handshake with a wrong token fails, so that the subscription is refused while someone is watching.
// Otherwise each of its events would be, and Event Grid does not repeat those.
func anonymousDelivery(r *http.Request) (reply, error) {
	if auth.HasToken(r) {
		return reply{}, errWebhookUnauthorized
	}
	body, _ := readBody(r, maxOpenBody, maxOpenBody) // What cannot be read is no handshake.
	if delivery, _ := webhook.Parse(body); delivery.ValidationCode != "" {
		return eventGridHandshake(delivery)
	}
	return reply{}, errWebhookUnauthorized
}

func eventGridHandshake(delivery webhook.Delivery) (reply, error) {
	return jsonReply(http.StatusOK, struct {
		Code string `json:"validationResponse"`
	}{delivery.ValidationCode}, nil)
}

// cloudEventsHandshake consents to deliveries from any origin, since each must still bring a token.
func (s *Server) cloudEventsHandshake(r *http.Request) (reply, error) {
	if auth.HasToken(r) && !s.guard.OpensWebhooks(r) {
		return reply{}, errWebhookUnauthorized
	}
	header := http.Header{"Allow": {"POST, OPTIONS"}}
	if origin := r.Header.Get("WebHook-Request-Origin"); origin != "" {
		header.Set("WebHook-Allowed-Origin", origin)
		header.Set("WebHook-Allowed-Rate", "*")
	}
	return reply{status: http.StatusOK, header: header}, nil
}
