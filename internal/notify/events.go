package notify

import (
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/report"
	"indexgate/internal/text"
	"indexgate/internal/web"
)

// maxBullets is how many causes, or indexers with failed documents, an event spells out.
const maxBullets = 3

// event is one piece of news, in plain text.
type event struct {
	// ID tells it from the others in the outbox.
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	At    time.Time `json:"at"`
	Lines []string  `json:"lines"`
}

// eventsOf puts a tick's news into words, with the dashboard's own headlines where it has them.
func eventsOf(facts health.Facts, news health.News, failedTriggers int) []event {
	var events []event
	add := func(name string, lines ...string) {
		e := event{Name: name, At: facts.Now}
		for _, line := range lines {
			if line != "" {
				e.Lines = append(e.Lines, web.Excerpt(line))
			}
		}
		events = append(events, e)
	}
	if news.OutageBegan {
		add("service-unreachable", facts.Outage().Headline, facts.Outage().Detail)
	}
	if news.OutageEnded {
		add("service-recovered", "The search service is no longer failing. "+describeWaiting(facts.Waiting))
	}
	if news.RanOut {
		add("budget-spent", "The budget ran out. "+facts.Spent().Headline+" Triggers are still accepted, and will wait.")
	}
	if failedTriggers > 0 {
		headline := text.Count(failedTriggers, "trigger") + " failed. Fix the cause, then press Retry on the dashboard or run: indexgate queue retry"
		add("triggers-failed", bulleted(headline, news.Failures, "other cause", func(g report.FailureGroup) string {
			return text.Some(g.Indexers) + ": " + g.Message
		})...)
	}
	if len(news.Documents) > 0 {
		add("documents-failed", bulleted(health.DescribeDocuments(news.Documents), news.Documents, "other indexer", health.FailedDocuments.String)...)
	}
	if news.BacklogCleared {
		add("backlog-cleared", "The backlog has cleared."+describeLeft(facts.Budget))
	}
	return events
}

func describeWaiting(indexers int) string {
	if indexers == 0 {
		return "Nothing is waiting."
	}
	return "Runs for " + text.Count(indexers, "waiting indexer") + " will start as the budget allows."
}

func describeLeft(b budget.Budget) string {
	if !b.Limited {
		return ""
	}
	return fmt.Sprintf(" %s of today's %s is left.", budget.Human(b.Remaining), budget.Human(b.Quota))
}

// bulleted lists the first few items under a headline, and counts the rest with the noun.
func bulleted[Item any](headline string, items []Item, noun string, describe func(Item) string) []string {
	lines := []string{headline}
	for _, item := range items[:min(len(items), maxBullets)] {
		lines = append(lines, "• "+describe(item))
	}
	if more := len(items) - maxBullets; more > 0 {
		lines = append(lines, "• and "+text.Count(more, noun)+"; the dashboard lists them")
	}
	return lines
}
