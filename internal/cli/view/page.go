// Package view puts results into words and tables, for the terminal and for the step summary.
package view

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"indexgate/internal/text"
)

// ShownMessage is the most characters that a page shows of a message from outside.
const ShownMessage = 400

// Page lays out plain text twice, for the terminal and as Markdown, and escapes it for each.
type Page struct {
	terminal, markdown strings.Builder
	// indent sets off the tables under a heading, on the terminal.
	indent string
}

// Terminal returns the page as lines of text.
func (p *Page) Terminal() string { return p.terminal.String() }

// Markdown returns the page for the step summary.
func (p *Page) Markdown() string { return p.markdown.String() }

// RowLimits is how many rows of a table the terminal and the step summary show.
type RowLimits struct{ terminal, summary int }

// The limits of a table.
var (
	FewRows  = RowLimits{5, 20}
	SomeRows = RowLimits{20, 200}
	AllRows  = RowLimits{math.MaxInt, math.MaxInt}
)

// Title opens the page of a mode with the sentence to read first.
func (p *Page) Title(mode, lead string) {
	p.terminal.WriteString(text.Line(lead) + "\n")
	fmt.Fprintf(&p.markdown, "### indexgate %s\n\n**%s**\n\n", mode, text.Markdown(lead))
}

// Heading opens a section. Its text must be our own.
func (p *Page) Heading(heading string) {
	p.terminal.WriteString("\n" + strings.ToUpper(heading) + "\n")
	p.markdown.WriteString("#### " + heading + "\n\n")
	p.indent = "  "
}

// Gap writes an empty line on the terminal. Markdown has one after every paragraph.
func (p *Page) Gap() { p.terminal.WriteString("\n") }

// Linef writes one paragraph.
func (p *Page) Linef(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	p.terminal.WriteString(text.Line(line) + "\n")
	p.markdown.WriteString(text.Markdown(line) + "\n\n")
}

// Quote writes an indented line under the one before.
func (p *Page) Quote(line string) {
	p.terminal.WriteString("    " + text.Line(line) + "\n")
	p.markdown.WriteString("> " + text.Markdown(line) + "\n\n")
}

// Table writes a table of n rows, or nothing if there are none. It calls row only for those within
// the limits, and says where to find the rest.
func (p *Page) Table(limits RowLimits, header []string, n int, row func(i int) []string) {
	if n == 0 {
		return
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	write := func(cells []string, onTerminal bool) {
		plain, marked := make([]string, len(cells)), make([]string, len(cells))
		for i, cell := range cells {
			plain[i], marked[i] = text.Line(cell), text.Markdown(cell)
		}
		p.markdown.WriteString("| " + strings.Join(marked, " | ") + " |\n")
		if onTerminal {
			_, _ = fmt.Fprintln(columns, strings.Join(plain, "\t"))
		}
	}
	write(header, true)
	p.markdown.WriteString(strings.Repeat("| --- ", len(header)) + "|\n")
	for i := range min(n, limits.summary) {
		write(row(i), i < limits.terminal)
	}
	_ = columns.Flush() // writing to memory cannot fail
	for line := range strings.Lines(aligned.String()) {
		p.terminal.WriteString(p.indent + strings.TrimRight(line, " \n") + "\n")
	}
	if more := n - limits.terminal; more > 0 {
		fmt.Fprintf(&p.terminal, "%sand %d more (--json, or the output result, has them all)\n", p.indent, more)
	}
	if more := n - limits.summary; more > 0 {
		fmt.Fprintf(&p.markdown, "\nThe output `result` has the other %d.\n", more)
	}
	p.markdown.WriteString("\n")
}
