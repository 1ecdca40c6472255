// Package entra chooses how to sign in to a search service or a storage account, and keeps a Microsoft Entra token fresh.
package entra

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"indexgate/internal/clock"
	"indexgate/internal/search"
	"indexgate/internal/web"
)

// Settings is what the user and the platform offer for signing in. Only Endpoint is required.
type Settings struct {
	// Endpoint decides the cloud.
	Endpoint *url.URL
	// APIKey defaults to AZURE_SEARCH_API_KEY, and ClientSecret to AZURE_CLIENT_SECRET.
	APIKey, ClientSecret search.Key
	// ClientID and TenantID default to AZURE_CLIENT_ID and AZURE_TENANT_ID.
	ClientID, TenantID string
	// Getenv reads the environment. Default: an empty one.
	Getenv func(string) string
	// Assertion, where the platform offers one, fetches a fresh token for Audience(Endpoint):
	// GitHub's OIDC token, or AWS's web identity token.
	Assertion func(context.Context) (string, error)
	// Mask, if set, is called with each assertion and token before it is used, so that logs can hide it.
	Mask func(secret string)
	// Clock, Transport and OnRetry are as in web.Config. Clock also decides when a token is due for renewal.
	Clock     clock.Clock
	Transport http.RoundTripper
	OnRetry   func(web.Retry)

	// scope is what the tokens are for. Default: the search service.
	scope string
}

var tenantForm = regexp.MustCompile(`^[A-Za-z0-9.-]*$`)

// Choose picks the first sign-in method that is set up:
//
//  1. an admin key;
//  2. a managed identity that AZURE_TOKEN_CREDENTIALS asks for;
//  3. a client secret;
//  4. the platform's assertion, with a client and a tenant;
//  5. a workload identity;
//  6. a managed identity that the environment announces;
//  7. the Azure CLI's login.
//
// The user's settings come before the platform's. Choose does no I/O: an error means
// a bad setting, and no token is fetched until the first request.
func Choose(s Settings) (search.Credential, error) {
	s = s.withDefaults()
	if s.APIKey != "" {
		return s.APIKey, nil
	}
	credential, err := s.chooseBearer()
	if err != nil {
		return nil, err
	}
	return credential, nil
}

// ForStorage chooses a credential for Azure Storage in the same order as Choose, but ignores the search service's
// key.
func ForStorage(s Settings) (azcore.TokenCredential, error) {
	s.scope = storageScope
	credential, err := s.withDefaults().chooseBearer()
	if err != nil {
		return nil, err
	}
	return credential, nil
}

func (s Settings) chooseBearer() (*bearer, error) {
	if !tenantForm.MatchString(s.TenantID) {
		return nil, errors.New("the tenant id (tenant-id, AZURE_TENANT_ID) is neither a GUID nor a domain name")
	}
	authority, err := newAuthority(s)
	if err != nil {
		return nil, err
	}

	identified := s.ClientID != "" && s.TenantID != ""
	tokenFile := s.env("AZURE_FEDERATED_TOKEN_FILE")
	switch {
	case strings.EqualFold(s.env("AZURE_TOKEN_CREDENTIALS"), "ManagedIdentityCredential"):
		return newBearer(s, "managed identity", s.managedIdentity), nil
	case s.ClientSecret != "" && !identified:
		return nil, errors.New("a client secret needs " + s.missingIDs())
	case s.ClientSecret != "":
		return newBearer(s, "client secret", authority.bySecret(s.app(), s.ClientSecret)), nil
	case s.Assertion != nil && identified:
		return newBearer(s, "federated credential", authority.byAssertion(s.app(), s.Assertion)), nil
	case tokenFile != "" && !identified:
		return nil, errors.New("a workload identity (AZURE_FEDERATED_TOKEN_FILE) needs " + s.missingIDs())
	case tokenFile != "":
		return newBearer(s, "workload identity", authority.byAssertion(s.app(), assertionFile(tokenFile))), nil
	case s.announcesManagedIdentity():
		return newBearer(s, "managed identity", s.managedIdentity), nil
	}
	return newBearer(s, "Azure CLI", cliLogin{s, authority}.token), nil
}

func (s Settings) withDefaults() Settings {
	if s.Getenv == nil {
		s.Getenv = func(string) string { return "" }
	}
	if s.Mask == nil {
		s.Mask = func(string) {}
	}
	if s.Clock == nil {
		s.Clock = clock.Real{}
	}
	or := func(given, variable string) string { return cmp.Or(strings.TrimSpace(given), s.env(variable)) }
	s.APIKey = search.Key(or(string(s.APIKey), "AZURE_SEARCH_API_KEY"))
	s.ClientSecret = search.Key(or(string(s.ClientSecret), "AZURE_CLIENT_SECRET"))
	s.ClientID = or(s.ClientID, "AZURE_CLIENT_ID")
	s.TenantID = or(s.TenantID, "AZURE_TENANT_ID")
	return s
}

func (s Settings) env(name string) string { return strings.TrimSpace(s.Getenv(name)) }

func (s Settings) app() app { return app{client: s.ClientID, tenant: s.TenantID} }

func (s Settings) missingIDs() string {
	var missing []string
	if s.ClientID == "" {
		missing = append(missing, "client-id (AZURE_CLIENT_ID)")
	}
	if s.TenantID == "" {
		missing = append(missing, "tenant-id (AZURE_TENANT_ID)")
	}
	return strings.Join(missing, " and ")
}
