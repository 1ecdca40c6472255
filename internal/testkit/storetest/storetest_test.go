package storetest_test

import (
	"testing"

	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/storetest"
)

func TestMemstore(t *testing.T) {
	storetest.Run(t, func(*testing.T) storetest.Subject { return storetest.InProcess(memstore.New()) })
}
