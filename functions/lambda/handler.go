package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"indexgate/internal/api"
	"indexgate/internal/function"
	"indexgate/internal/metrics"
	"indexgate/internal/names"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

const (
	// replyReserve is kept back from Lambda's deadline, for the last writes and the reply.
	replyReserve = 3 * time.Second
	// submitPause lies between the tries of a scheduled event's triggers.
	submitPause = 2 * time.Second
	submitTries = 20
)

// handler is the lambda.Handler for every kind of event.
type handler struct {
	platform
	loader *loader
}

func newHandler(p platform, store store.Store) *handler {
	return &handler{p, &loader{platform: p, store: store, vault: newVault(p), alarm: newAlarm(p)}}
}

// Invoke serves one event, and ends its work before the deadline of ctx.
func (h *handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ctx, cancel := endEarly(ctx, replyReserve)
	defer cancel()
	e, err := readEvent(payload)
	switch {
	case err != nil:
		return nil, err
	case e.request != nil:
		return json.Marshal(h.request(ctx, e.request))
	case e.alarms != nil:
		h.wake(ctx, e.alarms)
		return []byte("{}"), nil
	case e.triggers != nil:
		return h.submit(ctx, e)
	}
	return h.tick(ctx)
}

// endEarly keeps back some of the time that ctx has left, but never more than a quarter.
func endEarly(ctx context.Context, reserve time.Duration) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(reserve, time.Until(deadline)/4)))
}

func (h *handler) request(ctx context.Context, request *events.LambdaFunctionURLRequest) events.LambdaFunctionURLResponse {
	f, err := h.loader.current(ctx)
	if err != nil {
		if !errors.Is(err, errNoSecrets) {
			h.log.Error("the settings are refused", "error", err)
		}
		return problem(http.StatusServiceUnavailable, "the function cannot load its secrets; its log says why")
	}
	return serveURL(ctx, f.Handler(), request)
}

// tick replies with its metrics. They go out before the notification, which may be slow.
func (h *handler) tick(ctx context.Context) ([]byte, error) {
	f, err := h.loader.current(ctx)
	if err != nil {
		return nil, err
	}
	dispatchCtx, cancel := endEarly(ctx, function.NotifyLimit)
	defer cancel()
	report, err := f.Dispatch(dispatchCtx)
	line := h.publish(metrics.OfTick(report)...)
	f.Notify(ctx, report, err)
	if err != nil {
		return nil, err
	}
	return line, nil
}

// submit stores a scheduled event's triggers. Lambda repeats no event of this function, so a failure
// that may pass is tried again here, under one idempotency key so that no reset is asked for twice.
func (h *handler) submit(ctx context.Context, e event) ([]byte, error) {
	key := e.id
	if invocation, ok := lambdacontext.FromContext(ctx); ok && key == "" {
		key = invocation.AwsRequestID
	}
	for try := 1; ; try++ {
		var triggers []api.Trigger
		f, err := h.loader.current(ctx)
		if err == nil {
			triggers, err = f.Submit(ctx, e.triggers, key)
		}
		if err == nil {
			h.log.Info("scheduled triggers accepted", "triggers", len(triggers))
			return json.Marshal(api.Triggers{Triggers: triggers})
		}
		if isRefusal(err) || try == submitTries || h.clock.Sleep(ctx, submitPause) != nil {
			h.publish(scheduleRefused)
			return nil, fmt.Errorf("the scheduled triggers were not accepted: %s", web.Excerpt(err.Error()))
		}
	}
}

// isRefusal reports whether the same request would fail again.
func isRefusal(err error) bool {
	_, badBody := errors.AsType[*api.Problem](err)
	_, unknownIndexer := errors.AsType[*names.NotFoundError](err)
	return badBody || unknownIndexer
}
