// Package text formats text for people, and escapes what users and Azure wrote so that a terminal, a CI log or a
// Markdown page only displays it.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// commands breaks up the markers that the GitHub and Azure Pipelines runners obey anywhere in a line.
var commands = strings.NewReplacer("##[", "## [", "##vso[", "## vso[")

// Line returns s as one line that a terminal or a CI runner cannot take for a command. Each sequence of spaces, line
// breaks, control characters and invisible marks becomes one space, which also breaks up escape sequences. The result
// has no space at either end.
func Line(s string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s, "\ufffd"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := commands.Replace(strings.Join(words, " "))
	if rest, isCommand := strings.CutPrefix(line, "::"); isCommand {
		return ": :" + rest
	}
	return line
}

// Clip returns Line(s) in at most limit characters, the last of them an ellipsis if any were dropped.
func Clip(s string, limit int) string {
	line := Line(s)
	switch {
	case utf8.RuneCountInString(line) <= limit:
		return line
	case limit < 1:
		return ""
	}
	return string([]rune(line)[:limit-1]) + "…"
}

// Markdown returns Line(s) so that GitHub shows it as it is, in a table's cell or within a paragraph:
// with no emphasis, link, image, HTML, mention or emoji.
func Markdown(s string) string {
	line := Line(s)
	var out strings.Builder
	for i, r := range line {
		if isMarkup(r, line[:i], line[i+utf8.RuneLen(r):]) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// isMarkup reports whether Markdown could treat r as markup at this position. Other punctuation is not escaped, so
// that the source stays readable.
func isMarkup(r rune, before, after string) bool {
	switch r {
	case '-', '+', '=':
		return before == ""
	case ':':
		return after != "" && after[0] != ' ' && !isDigit(after[0])
	case '.', ')':
		isListNumber := before != "" && strings.TrimLeft(before, "0123456789") == "" && (after == "" || after[0] == ' ')
		return isListNumber || strings.EqualFold(before[max(0, len(before)-3):], "www")
	}
	return strings.ContainsRune("\\`*_~[]<>&|#!@$", r)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// Count writes a number of things, as "1 run" or "3 runs". The noun must take a plain -s.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// List joins words as in "a, b or c".
func List(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// Some lists the first few names and counts the rest, as in "a, b, c, d, e and 12 more".
func Some(names []string) string {
	const shown = 5
	if more := len(names) - shown; more > 1 {
		names = append(names[:shown:shown], strconv.Itoa(more)+" more")
	}
	return List(names, "and")
}
