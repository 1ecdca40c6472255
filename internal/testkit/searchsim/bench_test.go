package searchsim_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// BenchmarkWeek plays 7 days of 120,960 runs, each with a change, a POST and a status request.
func BenchmarkWeek(b *testing.B) {
	for _, fleet := range []int{1000, 3000} {
		b.Run(fmt.Sprint(fleet, "-indexers"), func(b *testing.B) {
			for b.Loop() {
				playWeek(b, fleet)
			}
		})
	}
}

func playWeek(b *testing.B, fleet int) {
	r := newRig(b, searchsim.Config{})
	for i := range fleet {
		r.AddIndexer(searchsim.Indexer{Name: fmt.Sprint(i), Overhead: 2 * time.Second})
	}
	for i := 0; r.elapsed < 7*day; i++ {
		name := fmt.Sprint(i % fleet)
		r.AddChange(name, 2*time.Second, 1)
		equal(b, "POST", r.send("POST", "/indexers/"+name+"/run", "").code, http.StatusAccepted)
		r.elapsed += 5 * time.Second
		req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, searchsim.Endpoint+"/indexers/"+name+"/status?"+version, nil)
		resp, err := r.RoundTrip(req)
		if err != nil {
			b.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
}
