// Package peers starts real programs for tests and benchmarks: the project's own binaries, dynalite,
// moto and the Lambda runtime emulator. Each listens on loopback, sees only the environment that it
// is given, and stops with its test. A test that needs more than [Build] carries the build tag "peers".
package peers

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 5 * time.Second
	shownOutput  = 8 << 10
)

// Root is the checkout's folder.
func Root() string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", "..")
}

// Tool returns the path of a program in .tools/bin or on PATH. It fails the test if there is none.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	if err != nil {
		t.Fatalf("%s is not installed: run scripts/tools", name)
	}
	return path
}

// Build compiles a main package such as "./functions/lambda", with any further flags of go build,
// and returns the binary's path.
func Build(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	args := append(append([]string{"build", "-buildvcs=false", "-o", binary}, flags...), pkg)
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", pkg, err, output)
	}
	return binary
}

// FreeAddress returns a loopback address on which nothing listens. It leaves a closed connection there,
// so that for a minute the system gives the port only to a program that asks for it by number.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	caller, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer caller.Close()
	callee, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer callee.Close() // The end that closes first is the one that lingers.
	return listener.Addr().String()
}

// Process is a running peer.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	output output
}

// Start runs the command, and returns once it accepts connections at the address.
func Start(t testing.TB, address string, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(program, args...), exited: make(chan struct{})} //nolint:noctx // Stop ends it.
	p.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}, env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.WaitDelay = stopTimeout
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // A peer that is told to stop may end with any status.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if output := p.Output(); t.Failed() && output != "" {
			t.Logf("%s ended its output with:\n%s", filepath.Base(program), output[max(0, len(output)-shownOutput):])
		}
	})
	if err := p.await(address); err != nil {
		t.Fatalf("start %s: %v", program, err)
	}
	return p
}

func (p *Process) await(address string) error {
	timeout := time.After(startTimeout)
	for {
		if conn, err := net.Dial("tcp", address); err == nil { //nolint:noctx // Loopback answers at once.
			return conn.Close()
		}
		select {
		case <-p.exited:
			return errors.New("it ended before it listened")
		case <-timeout:
			return errors.New("it does not listen")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Stop ends the peer and waits for it. Calling it again does nothing.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(os.Interrupt) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// Output is all that the peer has printed so far. It is complete once Stop has returned.
func (p *Process) Output() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}
