package entra

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// azureCloud holds the names that differ between the public cloud and the sovereign ones.
type azureCloud struct {
	authority, scope, audience, storageSuffix string
}

// storageScope is the same in every cloud.
const storageScope = "https://storage.azure.com/.default"

func cloudOf(endpoint *url.URL) azureCloud {
	const audience = "api://AzureADTokenExchange"
	switch host := strings.ToLower(endpoint.Hostname()); {
	case strings.HasSuffix(host, ".azure.us"):
		return azureCloud{cloud.AzureGovernment.ActiveDirectoryAuthorityHost, "https://search.azure.us/.default", audience + "USGov", "core.usgovcloudapi.net"}
	case strings.HasSuffix(host, ".azure.cn"):
		return azureCloud{cloud.AzureChina.ActiveDirectoryAuthorityHost, "https://search.azure.cn/.default", audience + "China", "core.chinacloudapi.cn"}
	}
	return azureCloud{cloud.AzurePublic.ActiveDirectoryAuthorityHost, "https://search.azure.com/.default", audience, "core.windows.net"}
}

// Audience is the audience that an assertion needs in the endpoint's cloud.
func Audience(endpoint *url.URL) string { return cloudOf(endpoint).audience }

// StorageSuffix ends the host names of storage accounts in the endpoint's cloud.
func StorageSuffix(endpoint *url.URL) string { return cloudOf(endpoint).storageSuffix }

func (s Settings) tokenRequest() policy.TokenRequestOptions {
	return policy.TokenRequestOptions{Scopes: []string{cmp.Or(s.scope, cloudOf(s.Endpoint).scope)}}
}
