// Package replay is the scheduling benchmark. It plays a workload against the simulated service on a
// virtual clock, under the shipped queue or under a baseline, and measures how long changes wait.
package replay

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"indexgate/internal/budget"
)

const (
	// maxDays bounds a workload, whose every minute is replayed.
	maxDays = 366
	// usualLookBack is Azure's, in seconds.
	usualLookBack = 30
)

// Workload is a fleet, and the changes that reach its sources. Second 0 is a 00:00 UTC.
type Workload struct {
	Name         string  `json:"name"`
	Days         int     `json:"days"`
	QuotaSeconds float64 `json:"quotaSeconds"`
	// LookBackSeconds is how far before the last run's beginning the next run reads again.
	LookBackSeconds float64   `json:"lookBackSeconds"`
	Indexers        []Indexer `json:"indexers"`
	Changes         []Change  `json:"changes"` // oldest first
}

// Indexer is one member of a workload's fleet.
type Indexer struct {
	Name            string  `json:"name"`
	OverheadSeconds float64 `json:"overheadSeconds"`
}

// Change is work that reaches an indexer's source, and sends one trigger.
type Change struct {
	At      time.Duration
	Indexer int
	Work    time.Duration
	Urgent  bool
}

// UnmarshalJSON reads [atSecond, indexerIndex, workSeconds, urgent].
func (c *Change) UnmarshalJSON(data []byte) error {
	var row []float64
	if err := json.Unmarshal(data, &row); err != nil || len(row) != 4 {
		return fmt.Errorf("the change %.60q is not [atSecond, indexerIndex, workSeconds, urgent]", data)
	}
	*c = Change{At: budget.FromSeconds(row[0]), Indexer: int(row[1]), Work: budget.FromSeconds(row[2]), Urgent: row[3] != 0}
	return nil
}

// ReadFile decodes a workload from gzipped JSON.
func ReadFile(path string) (Workload, error) {
	w := Workload{LookBackSeconds: usualLookBack}
	file, err := os.Open(path)
	if err != nil {
		return w, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return w, fmt.Errorf("a workload is gzipped JSON: %w", err)
	}
	if err := json.NewDecoder(text).Decode(&w); err != nil {
		return w, err
	}
	return w, w.check()
}

func (w Workload) check() error {
	switch {
	case w.Days < 1 || w.Days > maxDays:
		return fmt.Errorf("days must be from 1 to %d", maxDays)
	case w.QuotaSeconds < 1:
		return errors.New("quotaSeconds must be at least 1")
	case w.LookBackSeconds < 0:
		return errors.New("lookBackSeconds must not be negative")
	}
	named := map[string]bool{}
	for i, ix := range w.Indexers {
		if ix.Name == "" || named[ix.Name] || ix.OverheadSeconds < 0 {
			return fmt.Errorf("indexer %d needs a name of its own, and an overhead that is not negative", i)
		}
		named[ix.Name] = true
	}
	var last time.Duration
	for i, c := range w.Changes {
		switch {
		case c.Indexer < 0 || c.Indexer >= len(w.Indexers):
			return fmt.Errorf("change %d is for indexer %d, and there are %d", i, c.Indexer, len(w.Indexers))
		case c.At < last || c.At > w.length():
			return fmt.Errorf("change %d is out of order, or outside the workload's days", i)
		case c.Work < 0:
			return fmt.Errorf("change %d has negative work", i)
		}
		last = c.At
	}
	return nil
}

func (w Workload) length() time.Duration { return time.Duration(w.Days) * budget.Window }
