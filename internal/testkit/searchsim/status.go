package searchsim

import (
	"net"
	"net/http"
	"slices"
	"time"
)

const historyLength = 50

var (
	lastResultKey = []byte(`,"lastResult":`)
	historyKey    = []byte(`,"executionHistory":[`)
	statusTail    = []byte(`],"limits":{"maxRunTime":"PT22H","maxDocumentExtractionSize":256000000,` +
		`"maxDocumentContentCharactersToExtract":4000000}}`)
)

type statusHeadJSON struct {
	Name    string       `json:"name"`
	Status  string       `json:"status"`
	Runtime *runtimeJSON `json:"runtime,omitempty"`
}

type entryJSON struct {
	Status         string      `json:"status"`
	StatusDetail   string      `json:"statusDetail,omitempty"`
	ErrorMessage   any         `json:"errorMessage"`
	StartTime      time.Time   `json:"startTime"`
	EndTime        *time.Time  `json:"endTime"`
	ItemsProcessed int         `json:"itemsProcessed"`
	ItemsFailed    int         `json:"itemsFailed"`
	InitialState   any         `json:"initialTrackingState"`
	FinalState     any         `json:"finalTrackingState"`
	Mode           string      `json:"mode"`
	Errors         []ItemError `json:"errors"`
	Warnings       []Warning   `json:"warnings"`
}

// status is the hot path of a replay, so it strings cached entries together.
func (s *Service) status(ix *indexer, version string) reply {
	ix.workUntil(s.now)
	head := statusHeadJSON{Name: ix.name, Status: "running", Runtime: s.runtime(s.meterOf(ix), version)}
	if ix.unhealthy {
		head.Status = "error"
	}
	opening := encode(head)
	const lastResultAt, historyAt = 2, 4
	body := make(net.Buffers, 0, historyAt+min(len(ix.history), historyLength)+1)
	body = append(body, opening[:len(opening)-1], lastResultKey, nil, historyKey)
	for _, r := range slices.Backward(ix.history) {
		if len(body) == historyAt+historyLength {
			break
		}
		if r.showsAt.After(s.now) {
			continue
		}
		entry := r.entry()
		if body[lastResultAt] == nil || r.Ending == InFlight { // a run in flight outranks a later reset
			body[lastResultAt] = entry[1:]
		}
		if r.Ending != InFlight || !s.cfg.InProgressOnlyInLastResult {
			body = append(body, entry)
		}
	}
	if body[lastResultAt] == nil {
		body[lastResultAt] = []byte("null")
	}
	if len(body) > historyAt {
		body[historyAt] = body[historyAt][1:]
	}
	return reply{status: http.StatusOK, body: append(body, statusTail)}
}

// entry is a comma and the run's JSON.
func (r *run) entry() []byte {
	if r.encoded != nil {
		return r.encoded
	}
	e := entryJSON{
		Status: r.Status, ErrorMessage: orNull(r.Message), StartTime: r.Began, Mode: r.Mode,
		ItemsProcessed: r.Documents, ItemsFailed: r.FailedDocuments, Errors: append([]ItemError{}, r.errors...),
		Warnings:     append([]Warning{}, r.warnings...),
		InitialState: orNull(r.InitialTrackingState), FinalState: orNull(r.FinalTrackingState),
	}
	if r.Status == StatusReset && r.Mode == ModeResetDocs {
		e.StatusDetail = "resetDocs"
	}
	if r.Status != StatusInProgress {
		e.EndTime = &r.Ended
	}
	encoded := append([]byte{','}, encode(e)...)
	if r.Ending != InFlight {
		r.encoded = encoded
	}
	return encoded
}
