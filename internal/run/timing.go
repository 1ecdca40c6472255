package run

import "time"

// DefaultSettle is how long a run waits after a change. Azure reads again the 30 seconds before the
// previous run began, so a document that is any newer is processed, and paid for, twice.
const DefaultSettle = 30 * time.Second

// PollInterval is the time until the next poll of an indexer, after the given number of polls since a POST
// or other news. Polling costs money, so it doubles up to a minute or a tenth of the estimate.
func PollInterval(polls int, estimate time.Duration) time.Duration {
	return min(time.Second<<min(polls, 16), max(time.Minute, estimate/10))
}
