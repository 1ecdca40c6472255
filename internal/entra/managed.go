package entra

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/AzureAD/microsoft-authentication-library-for-go/apps/managedidentity"
)

// announcesManagedIdentity reports whether the host's environment names an identity endpoint. The library must agree,
// because it reads the process's environment itself, and falls back to the VM metadata address if the variables are
// incomplete.
func (s Settings) announcesManagedIdentity() bool {
	if s.env("IDENTITY_ENDPOINT") == "" && s.env("MSI_ENDPOINT") == "" {
		return false
	}
	source, err := managedidentity.GetSource()
	return err == nil && source != managedidentity.DefaultToIMDS
}

// managedIdentity bypasses package web, because Azure's hosts serve tokens over plain http on link-local addresses.
func (s Settings) managedIdentity(ctx context.Context) (azcore.AccessToken, error) {
	var options azidentity.ManagedIdentityCredentialOptions
	options.Transport = &http.Client{
		Transport:     s.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if s.ClientID != "" {
		options.ID = azidentity.ClientID(s.ClientID)
	}
	credential, err := azidentity.NewManagedIdentityCredential(&options)
	if err != nil {
		return azcore.AccessToken{}, err
	}
	token, err := credential.GetToken(ctx, s.tokenRequest())
	return token, shortError(err, s.env("IDENTITY_HEADER"), s.env("MSI_SECRET"))
}
