package search_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"indexgate/internal/fleet"
	"indexgate/internal/search"
	"indexgate/internal/testkit/searchsim"
)

var hourly = &fleet.Schedule{Interval: time.Hour, Start: start}

const hourlyJSON = `{"interval":"PT1H","startTime":"2024-06-06T12:00:00Z"}`

// stored is one definition behind an ETag.
type stored struct {
	body    string
	version int
	writes  int
	// onPut, if set, runs before a write and gives the status of one that succeeds.
	onPut func() int
}

func (s *stored) handle(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		answer(200, s.body, "ETag", strconv.Itoa(s.version))(w, r)
		return
	}
	status := http.StatusOK
	if s.onPut != nil {
		status = s.onPut()
	}
	if r.Header.Get("If-Match") != strconv.Itoa(s.version) || r.Header.Get("Prefer") != "return=representation" {
		w.WriteHeader(http.StatusPreconditionFailed)
		return
	}
	body, _ := io.ReadAll(r.Body)
	s.body, s.version, s.writes = string(body), s.version+1, s.writes+1
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func TestSetScheduleChangesNothingElseAndOnlyOnce(t *testing.T) {
	const head = "{ \"name\": \"a\",\r\n \"x\": {\"schedule\": 1.0e2, \"big\": 12345678901234567890, \"text\": \"<\\u00e9&\"}"
	for _, tc := range []struct {
		name, before, after string
		schedule            *fleet.Schedule
	}{
		{"replace", `, "schedule" : {"interval":"PT5M"} , "z":[]}`, `, "schedule" : ` + hourlyJSON + ` , "z":[]}`, hourly},
		{"fill a null", `,"schedule":null}`, `,"schedule":` + hourlyJSON + `}`, hourly},
		{"add", "\n}", `,"schedule":` + hourlyJSON + "\n}", hourly},
		{"remove", `,"schedule":` + hourlyJSON + `}`, `,"schedule":null}`, nil},
		{"daily from the year 1", `}`, `,"schedule":{"interval":"P1D","startTime":"0001-01-01T00:00:00Z"}}`, &fleet.Schedule{Interval: 24 * time.Hour}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			indexer := &stored{body: head + tc.before}
			client, _ := connect(indexer.handle)
			old, _ := client.Indexer(t.Context(), "a")
			for range 2 {
				err := client.SetSchedule(t.Context(), "a", old.Schedule, tc.schedule)
				equal(t, indexer.body, err, head+tc.after)
			}
			equal(t, indexer.writes, nil, 1)
		})
	}
}

func TestEveryIntervalSurvivesTheRoundTrip(t *testing.T) {
	client, _ := connect((&stored{body: `{"name":"a"}`}).handle)
	var old *fleet.Schedule
	for interval := fleet.MinInterval; interval <= fleet.MaxInterval; interval += time.Minute {
		want := &fleet.Schedule{Interval: interval, Start: start}
		setErr := client.SetSchedule(t.Context(), "a", old, want)
		got, err := client.Indexer(t.Context(), "a")
		equal(t, got.Schedule, errors.Join(setErr, err), want)
		old = want
	}
}

func TestSetScheduleLeavesHiddenSecretsAlone(t *testing.T) {
	for _, member := range []string{
		`"cache":{"storageConnectionString":"<redacted>"}`,
		`"cache":{"storageConnectionString":"AccountName=a;AccountKey=\u003CEncrypted\u003E"}`,
		`"cache":{"storageConnectionString":null}`,
		`"encryptionKey":{"accessCredentials":{"applicationId":"1","applicationSecret":null}}`,
		`"future":{"apiKey":"<redacted>"}`,
	} {
		indexer := &stored{body: `{"name":"a",` + member + `}`}
		client, _ := connect(indexer.handle)
		if err := client.SetSchedule(t.Context(), "a", nil, hourly); !errors.Is(err, search.ErrHiddenSecrets) || indexer.writes != 0 {
			t.Errorf("%s: got %v after %d writes", member, err, indexer.writes)
		}
	}
}

func TestSetScheduleRefusesWhatItCannotDoSafely(t *testing.T) {
	client, service := connect(answer(200, `{"name":"a"}`))
	says(t, client.SetSchedule(t.Context(), "a", nil, &fleet.Schedule{Interval: time.Minute}), "between 5 minutes and 24 hours")
	says(t, client.SetSchedule(t.Context(), "a", nil, hourly), "no ETag")
	equal(t, len(service.requests), nil, 1)
}

func TestSetScheduleReplacesOnlyTheExpectedSchedule(t *testing.T) {
	indexer := &stored{body: `{"name":"a","schedule":` + hourlyJSON + `}`}
	client, service := connect(indexer.handle)
	if err := client.SetSchedule(t.Context(), "a", &fleet.Schedule{Interval: time.Hour}, nil); !errors.Is(err, search.ErrRescheduled) || indexer.writes != 0 {
		t.Errorf("got %v after %d writes", err, indexer.writes)
	}
	service.requests = nil
	err := client.SetSchedule(t.Context(), "a", hourly, nil)
	equal(t, len(service.requests), err, 2)
}

func TestSetScheduleYieldsToAnotherWriter(t *testing.T) {
	indexer := &stored{body: `{"name":"a"}`}
	indexer.onPut = func() int { indexer.version++; return http.StatusOK }
	client, _ := connect(indexer.handle)
	equal(t, search.StatusOf(client.SetSchedule(t.Context(), "a", nil, hourly)), nil, http.StatusPreconditionFailed)
	equal(t, indexer.writes, nil, 0)
}

func TestSetScheduleRecognisesItsOwnWriteBehindAnError(t *testing.T) {
	indexer := &stored{body: `{"name":"a"}`, onPut: func() int { return http.StatusBadGateway }}
	client, _ := connect(indexer.handle)
	err := client.SetSchedule(t.Context(), "a", nil, hourly)
	equal(t, indexer.writes, err, 1)
}

func TestAStableVersionWritesNothing(t *testing.T) {
	endpoint, _ := search.ParseEndpoint(searchsim.Endpoint)
	client := search.New(search.Config{Endpoint: endpoint, APIVersion: "2026-10-01", Transport: searchsim.New(searchsim.Config{})})
	if err := client.SetSchedule(t.Context(), "a", nil, hourly); !errors.Is(err, search.ErrStableVersion) {
		t.Error(err)
	}
}

func TestOnlyTheServicesOwnReplyProvesAWrite(t *testing.T) {
	for _, page := range []string{"<html>Please sign in</html>", "", "{}", `{"name":"a","schedule":` + hourlyJSON + `}`} {
		for _, reachesService := range []bool{false, true} {
			indexer := &stored{body: `{"name":"a","schedule":` + hourlyJSON + `}`}
			client, _ := connect(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					indexer.handle(w, r)
					return
				}
				if reachesService {
					indexer.handle(httptest.NewRecorder(), r)
				}
				answer(200, page)(w, r)
			})
			if err := client.SetSchedule(t.Context(), "a", hourly, nil); (err == nil) != reachesService {
				t.Errorf("the reply %q after %d writes gives %v", page, indexer.writes, err)
			}
		}
	}
}
