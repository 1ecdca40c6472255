package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/run"
	"indexgate/internal/text"
	"indexgate/internal/web"
)

// These limits bound memory: a history can hold thousands of document errors, and a scan reads thousands of
// histories.
const (
	notesPerEntry    = 5
	entriesWithNotes = 3
	maxNotePart      = 200
)

var indexerStatuses = []string{"running", "error", "unknown"}

// Status reads an indexer's history. An unknown name gives status 404. Messages are cut to one line,
// and only the newest few entries that have document errors keep any.
func (c *Client) Status(ctx context.Context, name string) (run.Status, error) {
	action := fmt.Sprintf("read the status of indexer %q", name)
	body, r, err := c.fetch[statusBody](ctx, c.newRequest(action, http.MethodGet, indexerPath(name)+"/search.status"))
	if err != nil {
		return run.Status{}, err
	}
	if body.LastResult == nil && body.ExecutionHistory == nil && !slices.Contains(indexerStatuses, strings.ToLower(body.Status)) {
		return run.Status{}, r.failure(errForeignReply)
	}
	status := run.Status{
		At:         r.at,
		TimeJumped: r.jumped,
		Broken:     strings.EqualFold(body.Status, "error"),
		Entries:    body.entries(r.sent.secrets),
	}
	if body.Runtime != nil {
		status.Runtime = new(body.Runtime.budget(r.at, nil))
	}
	return status, nil
}

// statusBody is decoded for every indexer, so its tags give the exact keys and avoid slower case-insensitive
// matching.
type statusBody struct {
	Status           string       `json:"status"`
	Runtime          *runtimeBody `json:"runtime"`
	LastResult       *entryBody   `json:"lastResult"`
	ExecutionHistory []entryBody  `json:"executionHistory"`
}

type entryBody struct {
	Status             string    `json:"status"`
	StatusDetail       string    `json:"statusDetail"`
	ErrorMessage       string    `json:"errorMessage"`
	Mode               string    `json:"mode"`
	StartTime          time.Time `json:"startTime"`
	EndTime            time.Time `json:"endTime"`
	ItemsProcessed     int64     `json:"itemsProcessed"`
	ItemsFailed        int64     `json:"itemsFailed"`
	FinalTrackingState string    `json:"finalTrackingState"`
	// Errors is an array so that the decoder skips all but the first few.
	Errors [notesPerEntry]*noteBody `json:"errors"`
	// Every warning is counted, and only those that are kept are decoded.
	Warnings []json.RawMessage `json:"warnings"`
}

// noteBody is an error or a warning about one document.
type noteBody struct {
	Key          string `json:"key"`
	ErrorMessage string `json:"errorMessage"`
	Message      string `json:"message"`
	Name         string `json:"name"`
	StatusCode   int    `json:"statusCode"`
	Details      string `json:"details"`
}

func (b *statusBody) entries(secrets []string) []run.Entry {
	// A failing indexer repeats one message in up to fifty entries, which share one copy of it.
	excerpts := map[string]string{"": ""}
	excerpt := func(text string) string {
		if _, known := excerpts[text]; !known {
			excerpts[text] = web.Excerpt(text, secrets...)
		}
		return excerpts[text]
	}
	history, withNotes := make([]run.Entry, len(b.ExecutionHistory)), 0
	for i := range history {
		history[i] = b.ExecutionHistory[i].entry(excerpt, withNotes < entriesWithNotes)
		if len(history[i].Errors) > 0 || i == 0 && history[i].Warned > 0 {
			withNotes++
		}
	}
	if b.LastResult == nil {
		return run.Merge(nil, history)
	}
	return run.Merge(new(b.LastResult.entry(excerpt, true)), history)
}

func (b *entryBody) entry(excerpt func(string) string, withNotes bool) run.Entry {
	e := run.Entry{
		Status:     b.Status,
		Detail:     b.StatusDetail,
		Message:    excerpt(b.ErrorMessage),
		Mode:       b.Mode,
		Start:      b.StartTime.UTC(),
		End:        b.EndTime.UTC(),
		Processed:  b.ItemsProcessed,
		Failed:     b.ItemsFailed,
		Warned:     int64(len(b.Warnings)),
		FinalState: b.FinalTrackingState,
	}
	if !withNotes {
		return e
	}
	for _, note := range b.Errors {
		if note != nil {
			e.Errors = append(e.Errors, note.note(excerpt))
		}
	}
	for _, raw := range b.Warnings[:min(len(b.Warnings), notesPerEntry)] {
		var note noteBody
		if json.Unmarshal(raw, &note) == nil {
			e.Warnings = append(e.Warnings, note.note(excerpt))
		}
	}
	return e
}

// note joins the parts into one message, because the cause is often only in the details and the skill only in the
// name. Each part is shortened separately, so that a long one does not push out another.
func (b *noteBody) note(excerpt func(string) string) run.DocumentNote {
	message, source := text.Clip(excerpt(cmp.Or(b.ErrorMessage, b.Message)), maxNotePart), text.Clip(excerpt(b.Name), maxNotePart)
	if b.StatusCode > http.StatusBadRequest { // Azure gives 400 for any bad document, so it adds nothing.
		source = join(", ", source, "status "+strconv.Itoa(b.StatusCode))
	}
	if source != "" {
		message = join(" ", strings.TrimSuffix(message, "."), "("+source+")")
	}
	if b.Details != "" {
		message = join(". ", strings.TrimSuffix(message, "."), text.Clip(excerpt(b.Details), 2*maxNotePart))
	}
	return run.DocumentNote{Key: text.Clip(excerpt(b.Key), maxNotePart), Message: message}
}
