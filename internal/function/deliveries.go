package function

import (
	"context"

	"indexgate/internal/webhook"
)

// SubmitDeliveries does what POST /webhooks/blobs does, for blob events that came by another way.
// Once it returns nil, their triggers are stored.
func (f *Function) SubmitDeliveries(ctx context.Context, deliveries []webhook.Delivery) error {
	var all webhook.Delivery
	for _, delivery := range deliveries {
		all.Blobs = append(all.Blobs, delivery.Blobs...)
	}
	_, err := f.queue.SubmitBlobs(ctx, all.Blobs)
	return err
}
