//go:build peers

package peers

import (
	"io"
	"net"
	"strings"
	"testing"
)

func TestDynamoOutlivesACallerThatIsKilledInMidRequest(t *testing.T) {
	dynamo := StartDynamo(t)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(dynamo.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, "POST / HTTP/1.1\r\nHost: dynamo\r\nContent-Length: 100\r\n\r\n{"); err != nil {
		t.Fatal(err)
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, conn) // It ends once the server has seen that the rest will never come.
	dynamo.NewTable(t)
}
