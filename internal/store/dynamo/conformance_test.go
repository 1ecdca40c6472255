//go:build peers

package dynamo_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"indexgate/internal/store/dynamo"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/storetest"
)

func TestConformance(t *testing.T) {
	dynamoDB := peers.StartDynamo(t)
	target, err := url.Parse(dynamoDB.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)

	storetest.Run(t, func(t *testing.T) storetest.Subject {
		var armed atomic.Bool
		network := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if op := operation(r); (op == "PutItem" || op == "DeleteItem") && armed.Swap(false) {
				proxy.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler) // The write has applied, and the connection breaks.
			}
			proxy.ServeHTTP(w, r)
		}))
		t.Cleanup(network.Close)
		store := dynamo.New(peers.AWSConfig(network.URL), dynamoDB.NewTable(t))
		return storetest.Subject{Store: store, LoseReply: func() { armed.Store(true) }}
	})
}

func TestForeignItems(t *testing.T) {
	dynamoDB := peers.StartDynamo(t)
	text := func(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }
	for name, item := range map[string]map[string]types.AttributeValue{
		"only keys":             {},
		"a number for version":  {"ver": &types.AttributeValueMemberN{Value: "7"}},
		"text in place of data": {"ver": text("v1"), "data": text("edited in the console")},
	} {
		t.Run(name, func(t *testing.T) {
			table := dynamoDB.NewTable(t)
			item[dynamo.PartitionKey], item[dynamo.SortKey] = text("queue"), text(storetest.DamagedKey)
			client := dynamodb.NewFromConfig(peers.AWSConfig(dynamoDB.URL))
			if _, err := client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &table, Item: item}); err != nil {
				t.Fatal(err)
			}
			storetest.ClearsDamage(t, dynamoDB.Store(table))
		})
	}
}
