package notify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/health"
	"indexgate/internal/text"
)

// maxMessage is the most bytes in a message that holds several events. Teams takes about 28 KB.
const maxMessage = 20_000

// Format is the kind of receiver. The zero value is Slack.
type Format int

// The formats.
const (
	Slack Format = iota
	Teams
)

// ParseFormat reads a format's name, in any case.
func ParseFormat(name string) (Format, error) {
	switch strings.ToLower(name) {
	case "slack":
		return Slack, nil
	case "teams":
		return Teams, nil
	}
	return Slack, fmt.Errorf("%.20q is not a format: use slack or teams", name)
}

// summary is the part of a message that a program reads, in either format.
type summary struct {
	Service string   `json:"service"`
	Events  []string `json:"events"`
}

// compose puts as many of the events as fit into one message, the oldest first, and returns those.
func (f Format) compose(service string, events []event, now time.Time) (body []byte, taken []event) {
	about, lines := summary{Service: service}, []string{"indexgate, for " + service + ":"}
	for i, e := range events {
		if !slices.Contains(about.Events, e.Name) {
			about.Events = append(about.Events, e.Name)
		}
		if !e.At.Equal(now) {
			lines = append(lines, "Delayed news from "+health.Dispatcher{Now: now}.Ago(e.At)+":")
		}
		lines = append(lines, e.Lines...)
		longer := f.encode(about, lines)
		if i > 0 && len(longer) > maxMessage {
			break
		}
		body, taken = longer, events[:i+1]
	}
	return body, taken
}

func (f Format) encode(about summary, lines []string) []byte {
	var body []byte // Strings and booleans always encode.
	if f == Teams {
		body, _ = json.Marshal(newTeamsMessage(about, lines))
	} else {
		body, _ = json.Marshal(slackMessage{summary: about, Text: slackEscaper.Replace(strings.Join(lines, "\n"))})
	}
	return body
}

type slackMessage struct {
	Text string `json:"text"`
	summary
	// These stay false, so that Slack neither formats Azure's words nor fetches links in them.
	Mrkdwn      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// slackEscaper keeps text such as <!channel> from becoming a mention or a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// teamsMessage is what the webhook of a Teams workflow expects: one Adaptive Card as an attachment.
type teamsMessage struct {
	Type        string       `json:"type"`
	Attachments []attachment `json:"attachments"`
	summary
}

type attachment struct {
	ContentType string `json:"contentType"`
	Content     card   `json:"content"`
}

type card struct {
	Schema  string      `json:"$schema"`
	Type    string      `json:"type"`
	Version string      `json:"version"`
	Body    []textBlock `json:"body"`
}

type textBlock struct {
	Type   string `json:"type"`
	Text   string `json:"text"` // Markdown
	Wrap   bool   `json:"wrap"`
	Weight string `json:"weight,omitempty"`
}

func newTeamsMessage(about summary, lines []string) teamsMessage {
	content := card{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	for _, line := range lines {
		content.Body = append(content.Body, textBlock{Type: "TextBlock", Text: text.Markdown(line), Wrap: true})
	}
	content.Body[0].Weight = "Bolder"
	return teamsMessage{"message", []attachment{{"application/vnd.microsoft.card.adaptive", content}}, about}
}
