package cli

import (
	"cmp"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/cli/input"
	"indexgate/internal/cli/result"
	"indexgate/internal/entra"
	"indexgate/internal/gate"
	"indexgate/internal/names"
	"indexgate/internal/search"
	"indexgate/internal/web"
)

// connect sets up the function's client or the gate. It makes no request.
func connect(sys System, s *invocation) error {
	config := web.Config{Clock: sys.Clock, Transport: sys.Transport, OnRetry: func(r web.Retry) { s.Log.Logf("%s", r) }}
	if s.in.Verb == input.VerbCheck {
		return nil
	}
	// A misspelt INDEXGATE_URL would send a run round the function's queue.
	if err := names.CheckSettings(sys.Environ, []string{"INDEXGATE_URL", "INDEXGATE_TOKEN", "INDEXGATE_READ_TOKEN"}); err != nil {
		return result.InputError{Err: err}
	}
	if s.ViaFunction {
		return connectFunction(sys, s, config)
	}
	address := cmp.Or(s.in.Endpoint, strings.TrimSpace(sys.Getenv("AZURE_SEARCH_ENDPOINT")))
	if address == "" {
		return result.BadInput("endpoint", "give the search service as https://NAME.search.windows.net or NAME, or set AZURE_SEARCH_ENDPOINT; see indexgate --help")
	}
	endpoint, err := search.ParseEndpoint(address)
	if err != nil {
		return result.BadInput("endpoint", "%w", err)
	}
	credential, err := entra.Choose(entra.Settings{
		Endpoint: endpoint, APIKey: s.in.APIKey, ClientID: s.in.ClientID, TenantID: s.in.TenantID, Getenv: sys.Getenv,
		Assertion: s.runner.IDTokens(web.New(config), entra.Audience(endpoint)), Mask: s.Log.Hide,
		Clock: config.Clock, Transport: config.Transport, OnRetry: config.OnRetry,
	})
	if err != nil {
		return result.InputError{Err: err}
	}
	if s.in.Mode == input.ModePlan && !search.ShowsCaches(s.in.APIVersion) {
		s.Log.Warn("This api-version hides enrichment caches, which writing a schedule would then delete, so plan uses " + search.DefaultAPIVersion + ".")
		s.in.APIVersion = search.DefaultAPIVersion
	}
	s.gate = gate.Gate{Search: search.New(search.Config{
		Endpoint: endpoint, APIVersion: s.in.APIVersion, Credential: credential,
		Clock: config.Clock, Transport: config.Transport, OnRetry: config.OnRetry,
	})}
	return nil
}

func connectFunction(sys System, s *invocation, config web.Config) error {
	token := cmp.Or(s.in.FunctionToken, strings.TrimSpace(sys.Getenv("INDEXGATE_TOKEN")))
	if token == "" && s.in.OnlyReads() {
		token = strings.TrimSpace(sys.Getenv("INDEXGATE_READ_TOKEN"))
	}
	switch {
	case token == "" && s.in.OnlyReads():
		return result.BadInput("function-token", "give one of the function's tokens here, in INDEXGATE_TOKEN or in INDEXGATE_READ_TOKEN")
	case token == "" && s.in.URLFromEnvironment && s.in.Mode.Decides():
		return result.BadInput("function-token", "INDEXGATE_URL is set, so give the function's token too, here or in INDEXGATE_TOKEN, "+
			"or set function-url to none to go round the function and its queue")
	case !api.IsToken(token):
		return result.BadInput("function-token", "give one of the function's tokens, with no comma or space, here or in INDEXGATE_TOKEN")
	}
	var err error
	if s.function, err = api.NewClient(s.in.FunctionURL, token, config); err != nil {
		return result.BadInput("function-url", "%w", err)
	}
	if s.in.URLFromEnvironment && s.in.Mode.Decides() {
		s.Log.Logf("Going through the function, because INDEXGATE_URL is set. To go straight to Azure, give function-url: none.")
	}
	if s.RequiredEndpoint == "" && s.in.Endpoint+s.in.ClientID+s.in.TenantID+s.in.APIVersion+string(s.in.APIKey) != "" {
		s.Log.Warn("The function reaches its own search service, so endpoint, api-version and the Azure credentials are not used.")
	}
	return nil
}
