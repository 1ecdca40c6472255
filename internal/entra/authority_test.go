package entra_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"indexgate/internal/entra"
	"indexgate/internal/search"
	"indexgate/internal/testkit/clocktest"
)

const subject = "repo:octo@1/docs@2:ref:refs/heads/main"

// world is a local https authority, and the settings of a user who signs in with it.
type world struct {
	entra.Settings
	clock *clocktest.Virtual
	env   map[string]string

	mu         sync.Mutex
	exchanges  []url.Values // each with its tenant and host added
	assertions int
	masked     []string
	// refuse, if set, answers exchanges instead.
	refuse http.HandlerFunc
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Setenv("PATH", t.TempDir()) // No real az.
	w := &world{clock: clocktest.NewVirtual(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC))}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", func(rw http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(rw, `{"issuer":"%s/v2.0","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token"}`,
			"https://"+r.Host+"/"+r.PathValue("tenant"))
	})
	mux.HandleFunc("POST /{tenant}/token", w.exchange)
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)

	w.env = map[string]string{"AZURE_AUTHORITY_HOST": server.URL}
	w.Settings = entra.Settings{
		Endpoint:  &url.URL{Scheme: "https", Host: "docs.search.windows.net"},
		Getenv:    func(name string) string { return w.env[name] },
		Mask:      func(secret string) { w.masked = append(w.masked, secret) },
		Clock:     w.clock,
		Transport: only{server},
	}
	return w
}

// only delivers every request to one local server, under the host's name that it was meant for.
type only struct{ server *httptest.Server }

func (o only) RoundTrip(req *http.Request) (*http.Response, error) {
	local := req.Clone(req.Context())
	local.Host, local.URL.Host = req.URL.Host, o.server.Listener.Addr().String()
	return o.server.Client().Transport.RoundTrip(local)
}

func (w *world) exchange(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = r.ParseForm()
	r.PostForm.Set("tenant", r.PathValue("tenant"))
	r.PostForm.Set("host", r.Host)
	w.exchanges = append(w.exchanges, r.PostForm)
	if w.refuse != nil {
		w.refuse(rw, r)
		return
	}
	_, _ = fmt.Fprintf(rw, `{"token_type":"Bearer","expires_in":3600,"access_token":"token-%d"}`, len(w.exchanges))
}

// refusal quotes the caller's proof back at it.
func refusal(code string) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		rw.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintf(rw, `{"error":"invalid_client","error_description":"%s: No.\r\nGot %s%s"}`,
			code, r.PostForm.Get("client_assertion"), r.PostForm.Get("client_secret"))
	}
}

func assertion(n int) string {
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := fmt.Sprintf(`{"sub":%q,"iss":"https://issuer.example","aud":"api://AzureADTokenExchange","jti":"%d"}`, subject, n)
	return part(`{"alg":"RS256"}`) + "." + part(claims) + "." + part("signature")
}

func (w *world) offerOIDC() {
	w.Assertion = func(context.Context) (string, error) {
		w.assertions++
		return assertion(w.assertions), nil
	}
}

func (w *world) identify() { w.ClientID, w.TenantID = "my-client", "my-tenant" }

func (w *world) choose(t *testing.T) search.Credential {
	t.Helper()
	credential, err := entra.Choose(w.Settings)
	if err != nil {
		t.Fatal(err)
	}
	return credential
}

// sent checks fields of the latest exchange, given as names and values in turn.
func (w *world) sent(t *testing.T, fields ...string) {
	t.Helper()
	last := w.exchanges[len(w.exchanges)-1]
	for i := 0; i < len(fields); i += 2 {
		got, _, _ := strings.Cut(last.Get(fields[i]), " ")
		if got != fields[i+1] {
			t.Errorf("%s = %q, want %q", fields[i], got, fields[i+1])
		}
	}
}

func sign(ctx context.Context, credential search.Credential) (string, error) {
	req := &http.Request{Header: http.Header{}}
	err := credential.Authorize(ctx, req)
	return req.Header.Get("Authorization") + req.Header.Get("api-key"), err
}

func signs(t *testing.T, credential search.Credential, want string) {
	t.Helper()
	if got, err := sign(t.Context(), credential); err != nil || got != want {
		t.Errorf("signed with %q, %v; want %q", got, err, want)
	}
}

func fails(t *testing.T, credential search.Credential, parts ...string) string {
	t.Helper()
	_, err := sign(t.Context(), credential)
	if err == nil {
		t.Fatal("signed in")
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q does not say %q", err, part)
		}
	}
	return err.Error()
}
