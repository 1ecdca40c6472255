package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/dispatch"
	"indexgate/internal/report"
	"indexgate/internal/server"
	"indexgate/internal/text"
	"indexgate/internal/web"
)

const (
	// NotifyLimit is all the time that a notification gets.
	NotifyLimit    = 3 * time.Second
	maxNotifyReply = 1 << 20
	// A message names this many causes of failure, and this many indexers for each.
	namedCauses, namedIndexers = 3, 5
)

// notification is the body that is posted. Slack shows Text; a program reads Events.
type notification struct {
	Text    string   `json:"text"`
	Service string   `json:"service"`
	Events  []string `json:"events"`
	// These stay false, so that Slack neither formats Azure's words nor fetches links in them.
	Mrkdwn      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// slackEscaper keeps text such as <!channel> from becoming a mention or a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// notifier tells people of a tick's news. Its URL is a secret, and is empty if nobody is to be told.
type notifier struct {
	url, service string
	web          *web.Client
	log          *slog.Logger
}

func (n notifier) send(ctx context.Context, r dispatch.TickReport) {
	if n.url == "" {
		return
	}
	message := n.compose(r)
	if len(message.Events) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, NotifyLimit)
	defer cancel()
	if err := n.post(ctx, message); err != nil {
		n.log.Error("the notification was not delivered", "error", err, "text", message.Text)
	}
}

// post sends the message once, since a receiver that fails to reply may still have shown it. The
// reply's body stays out of the error: it may repeat the URL.
func (n notifier) post(ctx context.Context, message notification) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	response, err := n.web.Do(ctx, web.Request{
		Method: http.MethodPost, URL: n.url, Body: body, Header: http.Header{"Content-Type": {"application/json"}},
	})
	if err == nil && !response.OK() {
		return errors.New(web.StatusLine(response.Status))
	}
	return err
}

// compose puts all of a tick's news in one message, which has no Events if there is none.
func (n notifier) compose(r dispatch.TickReport) notification {
	message := notification{Service: n.service}
	lines := []string{"indexgate, for " + n.service + ":"}
	add := func(event string, more ...string) {
		message.Events, lines = append(message.Events, event), append(lines, more...)
	}
	if r.RanOut {
		add("budget-spent", "The budget ran out. "+report.Situation{Budget: r.Budget}.Verdict().Text+waitingNote(r))
	}
	if r.FailedTriggers > 0 {
		add("triggers-failed", failureLines(r)...)
	}
	if r.Cleared {
		add("backlog-cleared", "The backlog has cleared."+leftNote(r.Budget))
	}
	message.Text = slackEscaper.Replace(strings.Join(lines, "\n"))
	return message
}

func waitingNote(r dispatch.TickReport) string {
	if r.Waiting == 0 {
		return " Triggers are still accepted, and will run after that."
	}
	return " " + text.Count(r.Waiting, "indexer") + " will wait for that."
}

func leftNote(b budget.Budget) string {
	if !b.Limited {
		return ""
	}
	return fmt.Sprintf(" %s of today's %s is left.", budget.Human(b.Remaining), budget.Human(b.Quota))
}

func failureLines(r dispatch.TickReport) []string {
	lines := []string{text.Count(r.FailedTriggers, "trigger") + " failed. Mend the cause, then run: indexgate queue retry"}
	groups := report.GroupFailures(server.Failures(r.Failures))
	for _, g := range groups[:min(len(groups), namedCauses)] {
		names := strings.Join(g.Indexers[:min(len(g.Indexers), namedIndexers)], ", ")
		if more := len(g.Indexers) - namedIndexers; more > 0 {
			names += " and " + strconv.Itoa(more) + " more"
		}
		lines = append(lines, "• "+web.Excerpt(names+": "+g.Message))
	}
	if more := len(groups) - namedCauses; more > 0 {
		lines = append(lines, "• and "+text.Count(more, "other cause")+"; the dashboard lists them")
	}
	return lines
}
