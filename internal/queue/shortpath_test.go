package queue_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
)

// withoutRuntime is a service whose indexers' statuses do not carry the budget.
type withoutRuntime struct{ http.RoundTripper }

func (s withoutRuntime) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := s.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(reply.Body)
	reply.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"runtime"`), []byte(`"ignored"`), 1)))
	return reply, err
}

func TestAResetGoesByAReadingOfItsOwnAndARunByARecentOne(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "first", "plain", "late")
	r.service = withoutRuntime{r.sim}
	r.restart()
	r.expect(r.submit("first", queue.Request{Reset: true}), api.Running, "")
	r.expect(r.trigger("plain"), api.Running, "")
	if readings := r.sim.Requests()[searchsim.KindStats]; readings != 1 {
		t.Errorf("the budget was read %d times, want once", readings)
	}
	r.sim.Spend(24 * time.Hour)
	r.expect(r.submit("late", queue.Request{Reset: true}), api.Waiting, "quota is spent")
	r.expectRuns("late", 0, 0)
}
