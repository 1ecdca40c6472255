//go:build peers

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"indexgate/internal/api"
	"indexgate/internal/testkit/azurite"
	"indexgate/internal/testkit/peers"
)

const (
	token   = "a-token-that-is-only-for-benchmarks"
	callers = 16
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}

// exchange copies the reply to body. A status other than 2xx is an error.
func exchange(request *http.Request, body io.Writer) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		problem, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s: %s", request.Method, request.URL.Path, response.Status, problem)
	}
	_, err = io.Copy(body, response.Body)
	return err
}

// functionURL is the address of a running function.
type functionURL string

// start runs a host's binary with its default tick. With no settle time, a run starts as soon as it can.
func start(b *testing.B, binary string, s service, env ...string) functionURL {
	b.Helper()
	env = slices.Concat(s.env(), []string{"INDEXGATE_TOKEN=" + token, "INDEXGATE_SETTLE=0"}, env)
	return functionURL(peers.StartLocal(b, binary, env...).URL)
}

// startLocal runs the local function on an empty data file.
func startLocal(b *testing.B, binary string, s service) functionURL {
	b.Helper()
	return start(b, binary, s, "INDEXGATE_DATA="+filepath.Join(b.TempDir(), "indexgate.db"))
}

// startAzure runs the function for Azure on an empty storage account.
func startAzure(b *testing.B, binary string, s service) functionURL {
	b.Helper()
	return start(b, binary, s, azurite.Start(b).Env())
}

// send makes a request such as "GET /queue".
func (f functionURL) send(b *testing.B, line, body string) ([]byte, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(b.Context(), method, string(f)+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	var reply bytes.Buffer
	err = exchange(request, &reply)
	return reply.Bytes(), err
}

func (f functionURL) must(b *testing.B, line, body string) []byte {
	b.Helper()
	reply, err := f.send(b, line, body)
	if err != nil {
		b.Fatal(err)
	}
	return reply
}

// trigger returns the id of the first trigger that the pattern makes.
func (f functionURL) trigger(b *testing.B, pattern string) string {
	b.Helper()
	var reply api.Triggers
	if err := json.Unmarshal(f.must(b, "POST /triggers", indexers(pattern)), &reply); err != nil || len(reply.Triggers) == 0 {
		b.Fatalf("no trigger for %s: %v", pattern, err)
	}
	return reply.Triggers[0].ID
}

func indexers(pattern string) string { return fmt.Sprintf(`{"indexers": [%q]}`, pattern) }
