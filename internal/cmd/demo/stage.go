package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"indexgate/internal/function"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

const (
	adminKey = "the-demo-admin-key"
	day      = 24 * time.Hour
)

// stage is the service, its clock and the audience.
type stage struct {
	out   io.Writer
	clock *clocktest.Virtual
	sim   *searchsim.Service

	function *function.Function // made by the first act that needs it
	alarms   clocktest.Alarms

	lastTopic string // of the Action's log
}

func newStage(out io.Writer, service searchsim.Config) *stage {
	s := &stage{out: out, clock: clocktest.NewVirtual(time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC))}
	s.alarms.Clock = s.clock
	service.Now, service.APIKey, service.LookBack = s.clock.Now, adminKey, searchsim.LookBack
	s.sim = searchsim.New(service)
	for name, usual := range map[string]time.Duration{"docs": 4 * time.Minute, "catalog": 20 * time.Minute, "sql-orders": time.Minute, "noisy": 40 * time.Minute} {
		s.sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: 10 * time.Second})
		s.sim.SeedHistory(name, searchsim.Past{Ago: day, Duration: usual, Documents: 100})
	}
	return s
}

// skipTo moves on to the next time that the clock shows this hour.
func (s *stage) skipTo(hour time.Duration) {
	now := s.clock.Now()
	s.clock.Advance((day + hour - now.Sub(now.Truncate(day))) % day)
}

func (s *stage) nextRefill() time.Time { return s.clock.Now().Truncate(day).Add(day) }

// leave has other indexers spend all of the budget but this much.
func (s *stage) leave(remaining time.Duration) { s.sim.Spend(s.sim.Remaining() - remaining) }

// say prints each line with the time and its speaker.
func (s *stage) say(speaker, format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintf(s.out, "  %s  %-8s  %s\n", s.clock.Now().Format("Mon 15:04"), speaker, strings.TrimRight(line, "\n"))
	}
}

// Write takes a line of the Action's log. It leaves out the reports of progress, and reminders.
func (s *stage) Write(log []byte) (int, error) {
	topic, _, _ := strings.Cut(string(log), ";")
	if !strings.HasPrefix(topic, "After ") && topic != s.lastTopic {
		s.lastTopic = topic
		s.say("action", "%s", log)
	}
	return len(log), nil
}

// indexedAfter checks with the service itself that a change became searchable, and not before a moment.
func (s *stage) indexedAfter(change searchsim.ChangeID, moment time.Time) error {
	if at, ok := s.sim.Searchable(change); !ok || at.Before(moment) {
		return fmt.Errorf("the change should have become searchable after %s", moment.Format(time.RFC3339))
	}
	return nil
}
