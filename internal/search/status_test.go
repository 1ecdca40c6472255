package search_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"indexgate/internal/run"
)

func TestStatus(t *testing.T) {
	got, err := serving(`{"status":"error","limits":null,"runtime":{"usedSeconds":60,"remainingSeconds":120},
		"lastResult":{"status":"inProgress","startTime":"2024-06-06T12:00:00.1234567Z","endTime":null,"errors":null},
		"executionHistory":[{"status":"transientFailure","errorMessage":"Bad\r\n`+secret+`","mode":"indexingAllDocs",
			"startTime":"2024-06-06T11:00:00Z","endTime":"2024-06-06T13:30:00+02:00","itemsProcessed":9,"itemsFailed":2,
			"finalTrackingState":"200","errors":[{"key":"a","errorMessage":"Too large","details":"Over 1 MB."},{"errorMessage":"No key."}]}]}`,
	).Status(t.Context(), "docs")
	equal(t, got.Entries, err, []run.Entry{
		{Status: run.InProgress, Start: start.Add(123456700)},
		{
			Status: run.TransientFailure, Message: "Bad [redacted]", Mode: "indexingAllDocs",
			Start: start.Add(-time.Hour), End: start.Add(-30 * time.Minute), Processed: 9, Failed: 2, FinalState: "200",
			Errors: []run.DocumentNote{{Key: "a", Message: "Too large. Over 1 MB."}, {Message: "No key."}},
		},
	})
	if !got.Broken || got.Runtime.Used != time.Minute || got.Runtime.Remaining != 2*time.Minute {
		t.Errorf("got %+v with runtime %+v", got, got.Runtime)
	}
}

// fullHistory is a status of 50 entries, each with the given number of document errors.
func fullHistory(documentErrors int) string {
	entries := make([]string, 50)
	for i := range entries {
		errors := make([]string, documentErrors)
		for j := range errors {
			errors[j] = fmt.Sprintf(`{"key":"doc-%d-%d","errorMessage":"Row %[1]d-%[2]d %s"}`, i, j, strings.Repeat("is bad ", 30))
		}
		at := start.Add(-time.Duration(i) * time.Hour).Format(time.RFC3339)
		entries[i] = fmt.Sprintf(`{"status":"success","statusDetail":null,"errorMessage":%q,"startTime":%q,"endTime":%[2]q,
			"itemsProcessed":10,"itemsFailed":0,"initialTrackingState":%q,"finalTrackingState":%[3]q,"mode":"indexingAllDocs",
			"errors":[%s],"warnings":[],"metrics":null}`,
			strings.Repeat("It failed. ", documentErrors*5), at, strings.Repeat(at, 8), strings.Join(errors, ","))
	}
	return `{"status":"running","lastResult":` + entries[0] + `,"executionHistory":[` + strings.Join(entries, ",") + `]}`
}

func TestAFleetOfFailingIndexersStaysSmall(t *testing.T) {
	client := serving(fullHistory(12))
	heap := func() int64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	fleet, before := make([]run.Status, 50), heap()
	for i := range fleet {
		var err error
		if fleet[i], err = client.Status(t.Context(), "docs"); err != nil {
			t.Fatal(err)
		}
	}
	if each := (heap() - before) / int64(len(fleet)); each > 25_000 {
		t.Errorf("a status keeps %d bytes, so a thousand would take over half of 50 MB", each)
	}
	runtime.KeepAlive(client)
	entries := fleet[0].Entries
	equal(t, []int{len(entries), len(entries[0].Errors), len(entries[2].Errors), len(entries[3].Errors)}, nil, []int{50, 5, 5, 0})
}

func BenchmarkStatus(b *testing.B) {
	body := fullHistory(0)
	client := serving(body)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := client.Status(b.Context(), "docs"); err != nil {
			b.Fatal(err)
		}
	}
}
