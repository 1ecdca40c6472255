package dashboard

import (
	"net/url"
	"strconv"
	"strings"

	"indexgate/internal/text"
)

// Action is what a control does. A control posts it as "action", with the "indexers" that it applies to.
type Action string

// The actions.
const (
	Pause  Action = "pause"
	Resume Action = "resume"
	Retry  Action = "retry"
	Cancel Action = "cancel"
)

// Done is the result of a control. It reaches the next page in the query, as an action and a number
// rather than as text, so that a link cannot put words on the page.
type Done struct {
	Action Action
	// Indexers is how many were retried or cancelled.
	Indexers int
}

// DoneOf reads a result from a query.
func DoneOf(query url.Values) Done {
	indexers, _ := strconv.Atoi(query.Get("count")) // Anything else counts as none.
	return Done{Action(query.Get("done")), indexers}
}

// URL is the relative address of the page that shows the result.
func (d Done) URL(place Place) string {
	query := place.Query()
	query.Set("done", string(d.Action))
	query.Set("count", strconv.Itoa(d.Indexers))
	return "./?" + query.Encode()
}

// Message tells the reader what happened. It is empty if no control was used.
func (d Done) Message() string {
	switch d.Action {
	case Pause:
		return "You paused the queue. Runs in flight go on."
	case Resume:
		return "You resumed the queue. Waiting triggers start as the budget allows."
	case Retry:
		return "You triggered " + text.Count(d.Indexers, "indexer") + " again."
	case Cancel:
		return "You cancelled the triggers of " + text.Count(d.Indexers, "indexer") + ". Runs in flight cannot be stopped."
	}
	return ""
}

const everyIndexer = "*"

// control is one button, with its form.
type control struct {
	Target, Label string
	Action        Action
	// Indexers has names with spaces between.
	Indexers string
	// Confirm is the label of a second button, for an action that cannot be undone.
	Confirm string
}

// control returns nil for a reader who may not use it.
func (v Visit) control(action Action, label string, indexers ...string) *control {
	if !v.Controls {
		return nil
	}
	c := &control{Target: v.Place.URL("controls"), Label: label, Action: action, Indexers: strings.Join(indexers, " ")}
	switch {
	case action != Cancel:
	case c.Indexers == everyIndexer:
		c.Confirm = "Yes, cancel every waiting, running and failed trigger"
	default:
		c.Confirm = "Yes, cancel the triggers of " + text.Count(len(indexers), "indexer")
	}
	return c
}
