//go:build peers

package main

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/searchsim"
)

const (
	awsToken   = "header.claims-of-the-role.signature"
	entraToken = "the-entra-token"
)

func judgeBearer(bearer string) searchsim.Access {
	if bearer == entraToken {
		return searchsim.TokenAllowed
	}
	return searchsim.TokenInvalid
}

// entraApp plays STS and Entra on one server, which the function is told to trust.
func entraApp(t *testing.T, s *stack) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch field := r.PostFormValue; {
		case field("Action") == "GetWebIdentityToken" && field("Audience.member.1") == "api://AzureADTokenExchange" && field("SigningAlgorithm") == "RS256":
			fmt.Fprintf(w, "<GetWebIdentityTokenResponse><GetWebIdentityTokenResult><WebIdentityToken>%s</WebIdentityToken></GetWebIdentityTokenResult></GetWebIdentityTokenResponse>", awsToken)
		case strings.HasSuffix(r.URL.Path, "openid-configuration"):
			fmt.Fprintf(w, `{"issuer":"%s/v2.0","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token"}`, "https://"+r.Host+"/tenant")
		case field("client_assertion") == awsToken || field("client_secret") == "the-client-secret":
			fmt.Fprintf(w, `{"token_type":"Bearer","expires_in":3600,"access_token":%q}`, entraToken)
		default:
			http.Error(w, "not expected", http.StatusBadRequest)
		}
	}))
	defer server.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, way := range []string{"AWS_ENDPOINT_URL_STS=" + server.URL, "AZURE_CLIENT_SECRET=the-client-secret"} {
		function, client := s.instance(t, way, "INDEXGATE_TOKEN="+token, "SSL_CERT_FILE="+roots,
			"AZURE_AUTHORITY_HOST="+server.URL, "AZURE_CLIENT_ID=client", "AZURE_TENANT_ID=tenant")
		s.clock.Advance(time.Hour)
		before := s.Requests().Total()
		if _, err := client.Check(t.Context(), api.CheckRequest{Indexers: []string{"docs"}}); err != nil || s.Requests().Total() == before {
			t.Errorf("with %s the service was not read: %v", way, err)
		}
		if function.Stop(); strings.Contains(function.Output(), awsToken) || strings.Contains(function.Output(), entraToken) {
			t.Error("the log holds a token")
		}
	}
}
