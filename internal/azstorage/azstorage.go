// Package azstorage reaches an Azure storage account, by identity or by connection string, and
// shortens the errors of Azure's storage clients to one line with no secret.
package azstorage

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/data/aztables"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"

	"indexgate/internal/entra"
	"indexgate/internal/web"
)

// Retry is how every request is tried again, unless its context says otherwise. The SDK's own pauses,
// of up to a minute, would outlast the caller who waits for a reply.
var Retry = policy.RetryOptions{MaxRetries: 4, RetryDelay: 50 * time.Millisecond, MaxRetryDelay: time.Second, TryTimeout: 15 * time.Second}

// Account is the two services of a storage account that the function uses.
type Account struct {
	Tables *aztables.ServiceClient
	Queues *azqueue.ServiceClient
}

// accountName also takes the address of one of the account's services, which is what the portal shows.
var accountName = regexp.MustCompile(`^(?:https://)?([a-z0-9]{3,24})(?:\.(?:table|queue|blob|dfs)\.core\.[a-z.]+/?)?$`)

// Open reads an account's name or a connection string. A name is looked for in the search service's
// cloud, and signs in as signIn says. Open does no I/O, and its errors quote nothing, since a key may be in the text.
func Open(text string, signIn entra.Settings) (Account, error) {
	transport := signIn.Transport
	if transport == nil {
		transport = web.NewTransport()
	}
	options := azcore.ClientOptions{Retry: Retry, Transport: &http.Client{Transport: transport}}
	tables, queues := &aztables.ClientOptions{ClientOptions: options}, &azqueue.ClientOptions{ClientOptions: options}

	var account Account
	var tablesErr, queuesErr error
	if name := accountName.FindStringSubmatch(strings.ToLower(text)); name != nil {
		credential, err := entra.ForStorage(signIn)
		if err != nil {
			return Account{}, err
		}
		suffix := entra.StorageSuffix(signIn.Endpoint)
		account.Tables, tablesErr = aztables.NewServiceClient("https://"+name[1]+".table."+suffix, credential, tables)
		account.Queues, queuesErr = azqueue.NewServiceClient("https://"+name[1]+".queue."+suffix, credential, queues)
		return account, errors.Join(tablesErr, queuesErr)
	}
	account.Tables, tablesErr = aztables.NewServiceClientFromConnectionString(text, tables)
	account.Queues, queuesErr = azqueue.NewServiceClientFromConnectionString(text, queues)
	if tablesErr != nil || queuesErr != nil {
		return Account{}, errors.New("it is neither a storage account's name, of 3 to 24 letters and digits, nor a connection string with AccountName and AccountKey")
	}
	return account, nil
}

// Code returns the error code with which the service refused a request, or "".
func Code(err error) string {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return refusal.ErrorCode
	}
	return ""
}

// Explain shortens a client's error, which quotes a whole reply, or a URL that may hold a signature.
// role names the role that the request needs.
func Explain(err error, role string) error {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		message := web.Excerpt(web.StatusLine(refusal.StatusCode) + " " + refusal.ErrorCode)
		if refusal.StatusCode == http.StatusForbidden {
			message += fmt.Sprintf(": the account's firewall must admit the function, and an identity needs the role %s, which takes some minutes to apply", role)
		}
		return errors.New(message)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
