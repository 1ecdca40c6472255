// Package azurite starts Microsoft's emulator of Azure Storage. It is apart from package peers so
// that only the tests which need Azure's storage clients link them.
package azurite

import (
	"encoding/base64"
	"fmt"
	"net"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"

	"indexgate/internal/azstorage"
	"indexgate/internal/entra"
	"indexgate/internal/testkit/peers"
)

const accountName = "indexgate"

var accountKey = base64.StdEncoding.EncodeToString([]byte("a key that opens only this emulator"))

// Azurite is one empty storage account, in memory.
type Azurite struct {
	azstorage.Account
	// TablesURL and QueuesURL have no path.
	TablesURL, QueuesURL string
}

// Start starts the emulator's table and queue services.
func Start(t testing.TB) *Azurite {
	t.Helper()
	blobs, tables, queues := peers.FreeAddress(t), peers.FreeAddress(t), peers.FreeAddress(t)
	args := []string{"--inMemoryPersistence", "--disableTelemetry", "--silent", "--skipApiVersionCheck"}
	for service, address := range map[string]string{"blob": blobs, "table": tables, "queue": queues} {
		host, port, _ := net.SplitHostPort(address)
		args = append(args, "--"+service+"Host", host, "--"+service+"Port", port)
	}
	// The table service is the last to listen.
	peers.Start(t, tables, []string{"AZURITE_ACCOUNTS=" + accountName + ":" + accountKey}, peers.Tool(t, "azurite"), args...)
	a := &Azurite{TablesURL: "http://" + tables, QueuesURL: "http://" + queues}
	a.Account = Open(t, a.TablesURL, a.QueuesURL)
	return a
}

// ConnectionString reaches the account at the given URLs, which may be those of a proxy.
func ConnectionString(tablesURL, queuesURL string) string {
	return fmt.Sprintf("AccountName=%s;AccountKey=%s;TableEndpoint=%s/%[1]s;QueueEndpoint=%[4]s/%[1]s", accountName, accountKey, tablesURL, queuesURL)
}

// Open returns clients for the account at the given URLs.
func Open(t testing.TB, tablesURL, queuesURL string) azstorage.Account {
	t.Helper()
	account, err := azstorage.Open(ConnectionString(tablesURL, queuesURL), entra.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return account
}

// Env is the setting that points the function at the account.
func (a *Azurite) Env() string {
	return "INDEXGATE_STORAGE=" + ConnectionString(a.TablesURL, a.QueuesURL)
}

// Send adds messages to a queue, which it makes if it is missing.
func (a *Azurite) Send(t testing.TB, queue string, messages ...string) {
	t.Helper()
	client := a.Queues.NewQueueClient(queue)
	if _, err := client.Create(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	for _, message := range messages {
		if _, err := client.EnqueueMessage(t.Context(), message, nil); err != nil {
			t.Fatal(err)
		}
	}
}

// Count returns the number of messages in a queue, hidden ones included.
func (a *Azurite) Count(t testing.TB, queue string) int {
	t.Helper()
	properties, err := a.Queues.NewQueueClient(queue).GetProperties(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return int(*properties.ApproximateMessagesCount)
}

// Peek returns the text of the first messages in a queue.
func (a *Azurite) Peek(t testing.TB, queue string) (texts []string) {
	t.Helper()
	reply, err := a.Queues.NewQueueClient(queue).PeekMessages(t.Context(), &azqueue.PeekMessagesOptions{NumberOfMessages: new(int32(32))})
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range reply.Messages {
		texts = append(texts, *message.MessageText)
	}
	return texts
}

// BlobCreated is the message that Event Grid writes for a new blob, in its own schema.
func BlobCreated(container, path string) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `{"id": "1", "eventType": "Microsoft.Storage.BlobCreated",
		"subject": "/blobServices/default/containers/%s/blobs/%s", "data": {"api": "PutBlob"}}`, container, path))
}
