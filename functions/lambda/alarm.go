package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"indexgate/internal/dispatch"
)

const (
	// sendLimit leaves time for a second try after one on a dead connection.
	sendLimit      = replyTimeout + time.Second
	sendRetryPause = 50 * time.Millisecond
)

// alarmMessage is the body of a message in the wake queue.
type alarmMessage struct {
	Wake []string `json:"wake"`
}

// newAlarm returns the function's timer, which is a delayed message to its own SQS queue. With no
// queue it returns nil, and held runs start at the next tick.
func newAlarm(p platform) dispatch.Alarm {
	queue := p.setting("INDEXGATE_WAKE_QUEUE")
	if queue == "" {
		return nil
	}
	client := sync.OnceValue(func() *sqs.Client {
		return sqs.NewFromConfig(p.awsConfig("SQS"), func(o *sqs.Options) {
			o.Retryer = retry.AddWithMaxBackoffDelay(retry.NewStandard(), sendRetryPause)
		})
	})
	return func(ctx context.Context, after time.Duration, indexers []string) error {
		ctx, cancel := context.WithTimeout(ctx, sendLimit)
		defer cancel()
		delay := int32(math.Ceil(max(after, 0).Seconds())) // An early wake would find the run still held.
		body, _ := json.Marshal(alarmMessage{indexers})    // Strings always encode.
		_, err := client().SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &queue, MessageBody: new(string(body)), DelaySeconds: delay})
		if err != nil {
			return fmt.Errorf("send a message to INDEXGATE_WAKE_QUEUE: %w", err)
		}
		return nil
	}
}

// wake serves a batch of alarms as one. It only logs a failure, which has SQS delete the messages:
// they would come back too late to be of use, since the next tick does their work.
func (h *handler) wake(ctx context.Context, messages []events.SQSMessage) {
	var indexers []string
	for _, message := range messages {
		var alarm alarmMessage
		if json.Unmarshal([]byte(message.Body), &alarm) != nil || len(alarm.Wake) == 0 {
			h.log.Warn("dropped a message in the wake queue that the function did not send", "messageId", message.MessageId)
			continue
		}
		indexers = append(indexers, alarm.Wake...)
	}
	if len(indexers) == 0 {
		return
	}
	slices.Sort(indexers)
	f, err := h.loader.current(ctx)
	if err == nil {
		err = f.Wake(ctx, slices.Compact(indexers))
	}
	if err != nil {
		h.log.Warn("the wake failed, so its runs wait for the next tick", "error", err)
	}
}
