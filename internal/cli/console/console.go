// Package console writes for people, and speaks the protocol of the GitHub Actions runner.
package console

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"indexgate/internal/text"
	"indexgate/internal/web"
)

// Console writes the log, warnings and errors, and takes every known secret out of them.
// It is safe for concurrent use.
type Console struct {
	out, stderr io.Writer
	runner      Runner
	terminal    bool

	mu      sync.Mutex
	secrets []string
	// unfinished means that a progress line stands on the terminal.
	unfinished bool
}

// New returns a console that logs to out. Terminal means that a person is watching stderr.
func New(out, stderr io.Writer, runner Runner, terminal bool) *Console {
	return &Console{out: out, stderr: stderr, runner: runner, terminal: terminal}
}

// Hide keeps a secret out of all that follows.
func (c *Console) Hide(secret string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if secret = strings.TrimSpace(secret); secret != "" && !slices.Contains(c.secrets, secret) {
		c.secrets = append(c.secrets, secret)
		c.runner.command("add-mask", secret)
	}
}

// Redact takes the known secrets out of s.
func (c *Console) Redact(s string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return web.Redact(s, c.secrets...)
}

// Logf writes one line, whatever its arguments hold.
func (c *Console) Logf(format string, args ...any) { c.Print(text.Line(fmt.Sprintf(format, args...))) }

// Print writes lines as they are laid out. Whatever they hold from outside must have been through text.Line.
func (c *Console) Print(lines string) { c.write(c.out, strings.TrimSuffix(lines, "\n")) }

// Warn writes a warning: an annotation in a workflow, and otherwise a line on standard error.
func (c *Console) Warn(message string) { c.annotate("warning", message) }

// Error writes an error, in the same way as Warn.
func (c *Console) Error(message string) { c.annotate("error", message) }

func (c *Console) annotate(level, message string) {
	line := text.Line(c.Redact(message))
	if !c.runner.command(level, line) {
		c.write(c.stderr, level+": "+line)
	}
}

// Progress shows how far a long task has come, on a terminal only. The next line replaces it.
func (c *Console) Progress(task string, done, total int) {
	if !c.terminal {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseProgress()
	if c.unfinished = done < total; c.unfinished {
		_, _ = fmt.Fprintf(c.stderr, "%s: %d of %d", task, done, total)
	}
}

func (c *Console) write(w io.Writer, lines string) {
	lines = c.Redact(lines)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseProgress()
	_, _ = io.WriteString(w, lines+"\n")
}

func (c *Console) eraseProgress() {
	if c.unfinished {
		_, _ = io.WriteString(c.stderr, "\r\x1b[K")
		c.unfinished = false
	}
}
