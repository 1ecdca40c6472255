package searchsim

import (
	"net/http"
	"strings"
	"time"
)

const (
	statsPerSecond = 4
	objectQuota    = 3000
)

type runtimeJSON struct {
	Used      int64     `json:"usedSeconds"`
	Remaining *int64    `json:"remainingSeconds"`
	Beginning time.Time `json:"beginningTime"`
	Ending    time.Time `json:"endingTime"`
}

type counterJSON struct {
	Usage int `json:"usage"`
	Quota int `json:"quota"`
}

type statsJSON struct {
	Counters struct {
		Indexes     counterJSON `json:"indexesCount"`
		Indexers    counterJSON `json:"indexersCount"`
		DataSources counterJSON `json:"dataSourcesCount"`
		Skillsets   counterJSON `json:"skillsetCount"`
	} `json:"counters"`
	Runtime *runtimeJSON `json:"indexersRuntime,omitempty"`
	Limits  struct {
		MaxFields int    `json:"maxFieldsPerIndex"`
		Quota     *int64 `json:"maxCumulativeIndexerRuntimeSeconds,omitempty"`
	} `json:"limits"`
}

func (s *Service) stats(version string) reply {
	if s.throttled() {
		return failure(http.StatusTooManyRequests, "Failed to execute request. Reduce the rate of requests, or adjust the "+
			"number of replicas/partitions. See http://aka.ms/azure-search-throttling for more information.")
	}
	count := func(c Collection) counterJSON { return counterJSON{len(s.collections[c].names), objectQuota} }
	var body statsJSON
	body.Counters.Indexes, body.Counters.Indexers = count(Indexers), count(Indexers)
	body.Counters.DataSources, body.Counters.Skillsets = count(DataSources), count(Skillsets)
	body.Limits.MaxFields = 1000
	body.Runtime = s.runtime(&s.budget.meter, version)
	if body.Runtime != nil && !s.cfg.NoQuota {
		body.Limits.Quota = new(seconds(s.budget.quota))
	}
	return jsonReply(http.StatusOK, body)
}

func (s *Service) throttled() bool {
	if !s.cfg.ThrottleStats {
		return false
	}
	if len(s.recentStats) == statsPerSecond {
		if s.now.Sub(s.recentStats[0]) < time.Second {
			return true
		}
		s.recentStats = s.recentStats[1:]
	}
	s.recentStats = append(s.recentStats, s.now)
	return false
}

// runtime reports what m has used and what the whole service has left, or nil
// if the API version has no such fields.
func (s *Service) runtime(m *meter, version string) *runtimeJSON {
	since := "2026-10-01"
	if strings.HasSuffix(strings.ToLower(version), "-preview") {
		since = "2025-11-01"
	}
	if version < since {
		return nil
	}
	window := s.budget.window
	if s.cfg.WindowTurnsBeforeRefill {
		window = s.now.Truncate(day)
	}
	out := &runtimeJSON{Used: seconds(m.reported(s.now, &s.cfg)), Beginning: window, Ending: window.Add(day)}
	if s.cfg.UsedMinusOne {
		out.Used = -1
	}
	if !s.cfg.NoQuota && !s.cfg.RemainingOmitted {
		left := seconds(s.budget.quota) - seconds(s.budget.meter.reported(s.now, &s.cfg))
		if !s.cfg.NegativeRemaining {
			left = max(0, left)
		}
		out.Remaining = &left
	}
	return out
}

// indexStats counts the documents in the index of the indexer NAME, which is NAME-index.
func (s *Service) indexStats(index string) reply {
	ix := s.indexers[strings.TrimSuffix(index, "-index")]
	if ix == nil {
		return failure(http.StatusNotFound, "No index with the name '%s' was found in the service 'sim'.", index)
	}
	return jsonReply(http.StatusOK, object{"documentCount": ix.indexedDocuments, "storageSize": 0})
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }
