package entra

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// cliLogin signs in as whoever ran az login or azure/login.
type cliLogin struct {
	Settings
	authority authority
}

// token first tries to exchange a fresh assertion itself, because the one that azure/login leaves with the CLI lasts
// only 5 minutes. If that fails it asks the CLI, which may hold a secret or a certificate instead.
func (c cliLogin) token(ctx context.Context) (azcore.AccessToken, error) {
	if _, err := exec.LookPath("az"); err != nil {
		return azcore.AccessToken{}, errors.New("az is not installed, and nothing else is set up: " + c.advice())
	}
	app, ok := c.federatedApp(ctx)
	if !ok {
		token, err := c.tokenFromCLI(ctx)
		if err != nil {
			return token, fmt.Errorf("run az login, or %s (%w)", c.advice(), err)
		}
		return token, nil
	}
	token, refusal := c.authority.byAssertion(app, c.Assertion)(ctx)
	if refusal == nil {
		return token, nil
	}
	token, err := c.tokenFromCLI(ctx)
	if err != nil {
		return token, fmt.Errorf("%w; az has no token either (%w)", refusal, err)
	}
	return token, nil
}

func (c cliLogin) tokenFromCLI(ctx context.Context) (azcore.AccessToken, error) {
	credential, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: c.TenantID})
	if err != nil {
		return azcore.AccessToken{}, err
	}
	token, err := credential.GetToken(ctx, c.tokenRequest())
	return token, shortError(err)
}

// federatedApp returns the CLI's account if it is an app, and the platform offers an assertion to exchange for it.
func (c cliLogin) federatedApp(ctx context.Context) (app, bool) {
	if c.Assertion == nil {
		return app{}, false
	}
	command := exec.CommandContext(ctx, "az", "account", "show", "--output", "json")
	command.WaitDelay = time.Second // az is a script, whose children may outlive it.
	output, err := command.Output()
	var account struct {
		TenantID string
		User     struct{ Name, Type string }
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) || json.Unmarshal(output, &account) != nil {
		return app{}, false
	}
	// A managed identity shows as a service principal, with a label in the place of its client id.
	isApp := account.User.Type == "servicePrincipal" && !strings.HasSuffix(account.User.Name, "AssignedIdentity")
	return app{client: cmp.Or(c.ClientID, account.User.Name), tenant: cmp.Or(c.TenantID, account.TenantID)}, isApp
}

// advice names what the user most likely meant to set up.
func (c cliLogin) advice() string {
	switch {
	case c.Assertion != nil:
		return "set " + c.missingIDs() + ", or an admin key (AZURE_SEARCH_API_KEY)"
	case c.env("GITHUB_ACTIONS") == "true":
		return "give the job `permissions: id-token: write` with client-id and tenant-id, or set api-key"
	}
	return "set AZURE_SEARCH_API_KEY, or AZURE_CLIENT_ID, AZURE_TENANT_ID and AZURE_CLIENT_SECRET, " +
		"or on an Azure virtual machine AZURE_TOKEN_CREDENTIALS=ManagedIdentityCredential"
}
