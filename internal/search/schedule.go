package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"indexgate/internal/fleet"

	"github.com/sosodev/duration"
)

// ErrHiddenSecrets is SetSchedule's refusal of an indexer that has HasHiddenSecrets.
var ErrHiddenSecrets = errors.New("the service hides secrets of its definition, and writing it back could lose them or its cache")

// ErrRescheduled is SetSchedule's refusal to replace a schedule other than the one expected.
var ErrRescheduled = errors.New("someone changed it meanwhile, and their change stands")

// ErrStableVersion is SetSchedule's refusal to write with an API version that is not a preview.
var ErrStableVersion = errors.New("a stable api-version hides an indexer's enrichment cache, so a write would delete it; use " + DefaultAPIVersion)

// ShowsCaches reports whether an API version, which is the default if empty, has the whole definition
// of an indexer. Stable versions leave out its enrichment cache.
func ShowsCaches(version string) bool {
	version = strings.ToLower(strings.TrimSpace(version))
	return version == "" || strings.HasSuffix(version, "-preview")
}

// ShowsCaches reports whether the client's API version has the whole definition of an indexer.
func (c *Client) ShowsCaches() bool { return ShowsCaches(c.version) }

// SetSchedule replaces an indexer's schedule, which must still be old; nil is none. The rest of the
// definition goes back byte for byte, and nothing is written if the schedule is already so. A write may
// start a run. Status 412 means that someone changed the indexer between the read and the write.
func (c *Client) SetSchedule(ctx context.Context, name string, old, schedule *fleet.Schedule) error {
	req := c.newRequest(fmt.Sprintf("set the schedule of indexer %q", name), http.MethodPut, indexerPath(name))
	if schedule != nil && (schedule.Interval < fleet.MinInterval || schedule.Interval > fleet.MaxInterval) {
		return fmt.Errorf("%s: the interval %s is not between 5 minutes and 24 hours", req.action, schedule.Interval)
	}
	if !c.ShowsCaches() {
		return fmt.Errorf("%s: %w", req.action, ErrStableVersion)
	}
	indexer, definition, err := c.definition(ctx, name)
	switch {
	case err != nil:
		return err
	case indexer.Schedule.Equal(schedule):
		return nil
	case !indexer.Schedule.Equal(old):
		return fmt.Errorf("%s: %w", req.action, ErrRescheduled)
	case indexer.HasHiddenSecrets:
		return fmt.Errorf("%s: %w", req.action, ErrHiddenSecrets)
	case indexer.ETag == "":
		return fmt.Errorf("%s: the service sent no ETag, so a write could undo someone else's change", req.action)
	}
	if req.Body, err = withSchedule(definition, schedule); err != nil {
		return fmt.Errorf("%s: %w", req.action, err)
	}
	req.Header = http.Header{
		"Content-Type": {"application/json"},
		"If-Match":     {indexer.ETag},
		"Prefer":       {"return=representation"},
	}
	req.Repeatable = true // If-Match lets it apply once at most.

	written, r, err := c.fetch[indexerBody](ctx, req)
	switch {
	case err == nil && written.Name != "" && written.Schedule.Equal(schedule):
		return nil
	case err == nil:
		err = r.failure(errForeignReply)
	}
	// A success that does not hold the new definition may be a gateway's page, and the change behind
	// a 412 may be our own, from a try whose reply was lost. Only a fresh read can tell.
	if NotFromService(err) || StatusOf(err) == http.StatusPreconditionFailed {
		if now, readErr := c.Indexer(ctx, name); readErr == nil && now.Schedule.Equal(schedule) {
			return nil
		}
	}
	return err
}

// withSchedule splices a schedule into a definition, which is a JSON object with at least one member.
func withSchedule(definition []byte, schedule *fleet.Schedule) ([]byte, error) {
	var body *scheduleBody
	if schedule != nil {
		body = &scheduleBody{Interval: duration.Format(schedule.Interval), StartTime: schedule.Start.UTC()}
	}
	value, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}

	decoder := json.NewDecoder(bytes.NewReader(definition))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var end int64
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var old json.RawMessage
		if err := decoder.Decode(&old); err != nil {
			return nil, err
		}
		end = decoder.InputOffset()
		if key == "schedule" {
			return slices.Concat(definition[:end-int64(len(old))], value, definition[end:]), nil
		}
	}
	return slices.Concat(definition[:end], []byte(`,"schedule":`), value, definition[end:]), nil
}

type scheduleBody struct {
	Interval  string    `json:"interval"`
	StartTime time.Time `json:"startTime"`
}

func (b *scheduleBody) parse() (*fleet.Schedule, error) {
	if b == nil {
		return nil, nil
	}
	interval, err := duration.Parse(b.Interval)
	if err != nil || interval.ToTimeDuration() <= 0 {
		return nil, fmt.Errorf("the schedule's interval %q is not a positive ISO 8601 duration", b.Interval)
	}
	return &fleet.Schedule{Interval: interval.ToTimeDuration(), Start: b.StartTime.UTC()}, nil
}
