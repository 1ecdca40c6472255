// Package eventqueue takes blob events from an Azure Storage queue that Event Grid fills.
//
// A message is deleted only after its triggers are stored. Until then it is merely hidden, so after
// a failure or a crash it comes back, to this replica or another. A message that is read twice
// gives two triggers, which merge into one run.
package eventqueue

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue/queueerror"

	"indexgate/internal/azstorage"
	"indexgate/internal/clock"
	"indexgate/internal/webhook"
)

const (
	// PoisonSuffix names the queue in which unreadable messages are set aside, as Azure Functions does.
	PoisonSuffix = "-poison"

	// Role is the built-in role that an identity needs on the queue.
	Role = "Storage Queue Data Message Processor"
	// PoisonRole is the one that it needs on the poison queue.
	PoisonRole = "Storage Queue Data Message Sender"

	// PollEvery is the usual pause while the queue is empty. Each poll is a billed request.
	PollEvery = 2 * time.Second
	// failurePauses is how many such pauses follow a failure.
	failurePauses = 5

	// batchSize is the most that the service hands out at once.
	batchSize = 32
	// hiddenFor is how long a batch is ours alone, and so how long its work may take.
	hiddenFor = 30 * time.Second
	// neverExpires is the time to live of a message that is set aside.
	neverExpires = -1
)

var nameForm = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// ParseName checks a queue's name, which must leave room for PoisonSuffix within Azure's 63 characters.
func ParseName(text string) (string, error) {
	const shortest, longest = 3, 63 - len(PoisonSuffix)
	name := strings.ToLower(text)
	if !nameForm.MatchString(name) || len(name) < shortest || len(name) > longest {
		return "", fmt.Errorf("it must be a queue's name alone: %d to %d letters, digits and single hyphens", shortest, longest)
	}
	return name, nil
}

// Consumer turns one queue's messages into triggers. Every field is required.
type Consumer struct {
	Account *azqueue.ServiceClient
	Name    string
	// Submit stores the triggers of the deliveries, and returns nil only if all are stored.
	Submit func(context.Context, []webhook.Delivery) error
	// Pause is the time between polls of an empty queue.
	Pause time.Duration
	Log   *slog.Logger
}

// Run takes messages until ctx ends. It outlasts every failure.
func (c Consumer) Run(ctx context.Context) {
	for ctx.Err() == nil {
		switch received, err := c.Poll(ctx); {
		case ctx.Err() != nil:
		case err != nil:
			c.Log.Error("cannot read the events queue", "queue", c.Name, "error", err)
			_ = clock.Real{}.Sleep(ctx, failurePauses*c.Pause)
		case received == 0:
			_ = clock.Real{}.Sleep(ctx, c.Pause)
		}
	}
}

// message is one that was received, with what it asks for.
type message struct {
	id, receipt, text string
	delivery          webhook.Delivery
}

// Poll handles one batch, and returns its size. A failure with one message is logged, and holds up no other.
func (c Consumer) Poll(ctx context.Context) (received int, err error) {
	ctx, cancel := context.WithTimeout(ctx, hiddenFor)
	defer cancel()
	reply, err := c.Account.NewQueueClient(c.Name).DequeueMessages(ctx, &azqueue.DequeueMessagesOptions{
		NumberOfMessages: new(int32(batchSize)), VisibilityTimeout: new(int32(hiddenFor.Seconds())),
	})
	if err != nil {
		return 0, azstorage.Explain(err, Role)
	}

	var work sync.WaitGroup
	defer work.Wait()
	var fresh []message
	for _, raw := range reply.Messages {
		m := message{id: valueOf(raw.MessageID), receipt: valueOf(raw.PopReceipt), text: valueOf(raw.MessageText)}
		var unreadable error
		switch m.delivery, unreadable = parse(m.text); {
		case unreadable != nil:
			work.Go(func() { c.setAside(ctx, m, unreadable) })
		case valueOf(raw.DequeueCount) > 1: // It may fail again, and would take the others with it.
			work.Go(func() { c.submit(ctx, []message{m}) })
		default:
			fresh = append(fresh, m)
		}
	}
	if len(fresh) > 0 {
		c.submit(ctx, fresh)
	}
	return len(reply.Messages), nil
}

func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// parse reads a message in base64, as Event Grid writes it, or in plain JSON, which is never valid base64.
func parse(text string) (webhook.Delivery, error) {
	body, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		body = []byte(text)
	}
	return webhook.Parse(body)
}

// submit stores the messages' triggers together, so that a burst for one indexer is one write.
// If that fails, each message is tried by itself, since one alone may be the cause.
func (c Consumer) submit(ctx context.Context, messages []message) {
	deliveries, ignored := make([]webhook.Delivery, len(messages)), 0
	for i, m := range messages {
		deliveries[i], ignored = m.delivery, ignored+m.delivery.Ignored
	}
	var work sync.WaitGroup
	defer work.Wait()
	switch err := c.Submit(ctx, deliveries); {
	case err == nil:
		c.Log.Info("blob events accepted", "messages", len(messages), "ignoredEvents", ignored)
		for _, m := range messages {
			work.Go(func() { c.delete(ctx, m) })
		}
	case errors.Is(ctx.Err(), context.Canceled): // The process is stopping, and the messages will come back.
	case len(messages) > 1 && ctx.Err() == nil:
		for _, m := range messages {
			work.Go(func() { c.submit(ctx, []message{m}) })
		}
	default:
		c.Log.Error("blob events were not accepted, and stay in the queue", "messages", len(messages), "messageId", messages[0].id, "error", err)
	}
}

// setAside moves a message to the poison queue, which it makes if need be. The log does not quote it.
func (c Consumer) setAside(ctx context.Context, m message, cause error) {
	poison, options := c.Account.NewQueueClient(c.Name+PoisonSuffix), &azqueue.EnqueueMessageOptions{TimeToLive: new(int32(neverExpires))}
	_, err := poison.EnqueueMessage(ctx, m.text, options)
	if queueerror.HasCode(err, queueerror.QueueNotFound) {
		if _, err = poison.Create(ctx, nil); err == nil || queueerror.HasCode(err, queueerror.QueueAlreadyExists) {
			_, err = poison.EnqueueMessage(ctx, m.text, options)
		}
	}
	log := c.Log.With("messageId", m.id, "cause", cause, "poisonQueue", c.Name+PoisonSuffix)
	if err != nil {
		log.Error("an unreadable message could not be set aside, and stays in the queue", "error", azstorage.Explain(err, PoisonRole))
		return
	}
	log.Error("an unreadable message was set aside")
	c.delete(ctx, m)
}

func (c Consumer) delete(ctx context.Context, m message) {
	_, err := c.Account.NewQueueClient(c.Name).DeleteMessage(ctx, m.id, m.receipt, nil)
	if err != nil && !errors.Is(err, context.Canceled) {
		c.Log.Warn("a message was handled but not deleted, so it may come again", "messageId", m.id, "error", azstorage.Explain(err, Role))
	}
}
