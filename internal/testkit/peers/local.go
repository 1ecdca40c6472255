package peers

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Local is the binary of the local function, or of the one for Azure, listening.
type Local struct {
	*Process
	URL string
}

// StartLocal runs the binary on a free port of loopback. Each of env is NAME=VALUE.
func StartLocal(t testing.TB, binary string, env ...string) *Local {
	t.Helper()
	address := FreeAddress(t)
	return &Local{Start(t, address, append([]string{"INDEXGATE_LISTEN=" + address}, env...), binary), "http://" + address}
}

// Crash is kill -9.
func (l *Local) Crash() {
	_ = l.cmd.Process.Kill() // It may have ended already.
	<-l.exited
}

// PeakMemory is the most resident memory, in bytes, that the process has had. It needs Linux.
func (l *Local) PeakMemory(t testing.TB) int64 {
	t.Helper()
	return peakMemory(t, l.cmd.Process.Pid)
}

func peakMemory(t testing.TB, pid int) int64 {
	t.Helper()
	status, readErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
		t.Fatalf("/proc shows no memory for process %d: %v", pid, readErr)
	}
	return kilobytes << 10
}
