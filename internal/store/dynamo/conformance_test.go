//go:build peers

package dynamo_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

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
