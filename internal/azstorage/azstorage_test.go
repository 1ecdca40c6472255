package azstorage_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"indexgate/internal/azstorage"
	"indexgate/internal/entra"
	"indexgate/internal/search"
)

// network plays an identity endpoint whose token names its resource, and notes every other request.
type network struct{ seen []string }

func (n *network) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != "identity.example" {
		n.seen = append(n.seen, req.URL.Host+" "+req.Header.Get("Authorization"))
		return nil, errors.New("no route")
	}
	reply, query := httptest.NewRecorder(), req.URL.Query()
	fmt.Fprintf(reply, `{"access_token": "%s for %s", "expires_on": "4102444800"}`, query.Get("client_id"), query.Get("resource"))
	return reply.Result(), nil
}

// reach sends one request to each service, and returns the two errors as they are shown.
func reach(t *testing.T, account azstorage.Account) error {
	ctx := policy.WithRetryOptions(t.Context(), policy.RetryOptions{MaxRetries: -1})
	_, tableErr := account.Tables.NewClient("indexgate").GetEntity(ctx, "queue", "00", nil)
	_, queueErr := account.Queues.NewQueueClient("events").PeekMessage(ctx, nil)
	return errors.Join(azstorage.Explain(tableErr, "a role"), azstorage.Explain(queueErr, "a role"))
}

func TestANameSignsInByIdentityInTheSearchServicesCloud(t *testing.T) {
	env := map[string]string{
		"IDENTITY_ENDPOINT": "http://identity.example/token", "IDENTITY_HEADER": "header",
		"AZURE_CLIENT_ID": "my-identity", "AZURE_SEARCH_API_KEY": "of no use for storage",
	}
	for _, name := range []string{"IDENTITY_ENDPOINT", "IDENTITY_HEADER"} {
		t.Setenv(name, env[name]) // Microsoft's library reads these itself.
	}
	for _, c := range []struct{ text, service, suffix string }{
		{"mystorage", "docs", "core.windows.net"},
		{"https://MyStorage.table.core.windows.net/", "docs", "core.windows.net"},
		{"mystorage", "docs.search.azure.us", "core.usgovcloudapi.net"},
	} {
		endpoint, err := search.ParseEndpoint(c.service)
		if err != nil {
			t.Fatal(err)
		}
		n := new(network)
		account, err := azstorage.Open(c.text, entra.Settings{Endpoint: endpoint, Getenv: func(name string) string { return env[name] }, Transport: n})
		if err != nil {
			t.Fatal(err)
		}
		err = reach(t, account)
		want := fmt.Sprintf("[mystorage.table.%s %s mystorage.queue.%[1]s %[2]s]", c.suffix, "Bearer my-identity for https://storage.azure.com")
		if got := fmt.Sprint(n.seen); got != want {
			t.Errorf("%s sent %s, want %s; error: %v", c.text, got, want, err)
		}
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	for _, text := range []string{"my-secret", "AccountKey=secret", "AccountName=a;AccountKey=secret!"} {
		if _, err := azstorage.Open(text, entra.Settings{}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got error %v", text, err)
		}
	}
	account, err := azstorage.Open("AccountName=mystorage;SharedAccessSignature=sv=1&sig=secret", entra.Settings{Transport: new(network)})
	if err != nil {
		t.Fatal(err)
	}
	if err := reach(t, account); err == nil || err.Error() != "no route\nno route" {
		t.Errorf("got error %v", err)
	}
}
