package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// signInHosts answers, in process, as the runner's OIDC service and as an authority whose tokens last an hour.
type signInHosts struct {
	sim    *searchsim.Service
	issued int
}

func (h *signInHosts) RoundTrip(request *http.Request) (*http.Response, error) {
	const tenant = "https://authority.example/tenant"
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	switch query := request.URL.Query(); {
	case request.URL.Host == "runner.example" && request.Header.Get("Authorization") == "Bearer runner-token" &&
		query.Get("audience") == "api://AzureADTokenExchange" && query.Get("api-version") == "2.0":
		h.issued++
		_, _ = fmt.Fprintf(reply, `{"value":"assertion-%d"}`, h.issued)
	case request.URL.Host == "runner.example":
		reply.WriteHeader(http.StatusForbidden)
	case request.URL.Host != "authority.example":
		return h.sim.RoundTrip(request)
	case request.Method == http.MethodGet:
		_, _ = fmt.Fprintf(reply, `{"issuer":"%[1]s/v2.0","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token"}`, tenant)
	case request.PostFormValue("client_assertion") == fmt.Sprint("assertion-", h.issued):
		_, _ = fmt.Fprintf(reply, `{"access_token":"until-%d","expires_in":3600}`, time.Now().Add(time.Hour).Unix())
	default:
		reply.WriteHeader(http.StatusUnauthorized)
	}
	return reply.Result(), nil
}

func TestSigningInByOIDCOutlastsTheFirstToken(t *testing.T) {
	unexpired := func(token string) searchsim.Access {
		var until int64
		if _, err := fmt.Sscanf(token, "until-%d", &until); err != nil || until < time.Now().Unix() {
			return searchsim.TokenInvalid
		}
		return searchsim.TokenAllowed
	}
	simulate(t, searchsim.Config{Bearer: unexpired}, func(r *rig) {
		r.transport = &signInHosts{sim: r.sim}
		r.env["AZURE_AUTHORITY_HOST"] = "https://authority.example"
		r.env["ACTIONS_ID_TOKEN_REQUEST_URL"], r.env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = "https://runner.example/token?api-version=2.0", "runner-token"
		r.sim.AddChange("docs", 100*time.Minute, 1)
		identity := with{"client-id": "client", "tenant-id": "tenant"}
		e := r.run(identity).want(0, "outcome=succeeded").says("::add-mask::assertion-1\n", "::add-mask::assertion-2\n")
		if strings.Count(e.stdout, "until-") != strings.Count(e.stdout, "::add-mask::until-") {
			r.Errorf("a token is in the log:\n%s", e.stdout)
		}

		r.env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = "other-token"
		r.check(identity).want(1, "reason=unknown").says("id-token: write")
	})
}
