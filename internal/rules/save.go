package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"indexgate/internal/fleet"
)

// Saved is an Azure schedule that is being removed, and the timer that takes its place.
type Saved struct {
	Indexer  string
	Schedule fleet.Schedule
	Every    time.Duration // zero to add no timer
	Start    time.Time     // zero to leave the timer's phase open
}

// SavedSchedules returns a function that gives the schedule to put back on an indexer, or nil for none.
// In a file that has no saved schedules at all, the timers stand for them.
func (s Set) SavedSchedules() func(indexer string) *fleet.Schedule {
	anySaved := slices.ContainsFunc(s.rules, func(r rule) bool { return r.AzureSchedule != nil })
	return func(indexer string) *fleet.Schedule {
		e := s.For(indexer)
		if anySaved || e.Every == 0 {
			return e.AzureSchedule
		}
		return &fleet.Schedule{Interval: e.Every, Start: e.Start}
	}
}

const savedComment = "# Saved by indexgate plan --unschedule. plan --restore puts each azure-schedule back.\n"

// Append returns the file with a rule added at its end for each saved schedule. The file may be empty.
// The text is extended and not written afresh, so that its comments and layout stay as they are.
func Append(data []byte, saved []Saved) ([]byte, error) {
	f, err := readFile(data)
	if errors.Is(err, ErrEmpty) {
		text, _ := toUTF8(data) // readFile has just done this without an error
		f, err = readFile(append(endLine(text), "rules: []\n"...))
	}
	if err != nil {
		return nil, err
	}
	added := make([]rule, len(saved))
	for i, s := range saved {
		added[i] = rule{[]string{s.Indexer}, settings{
			Every: unlessZero(interval(s.Every)), Start: unlessZero(startTime(s.Start)), AzureSchedule: new(azureSchedule(s.Schedule)),
		}}
	}
	text := f.withRules(added)
	if bytes.Contains(f.text, []byte("\r\n")) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}
	// Reading the result back proves that nothing was lost, whatever the file's layout.
	got, err := Parse(text)
	if err != nil || !bytes.Equal(got.YAML(), Set{rules: slices.Concat(f.rules, added)}.YAML()) {
		return nil, errors.New("rules cannot be added to the file, which must end with its list of rules and stay within the limits on size")
	}
	return text, nil
}

var (
	emptyList = regexp.MustCompile(`(?m)^([^#\n]*?)[ \t]*\[\s*\]`)
	// listEnd finds the last closing bracket that is not in a comment, and any comma before it.
	listEnd = regexp.MustCompile(`,?\s*\](\s|\}|#.*)*$`)
)

// withRules adds rules to the text in the style of its list: with dashes, or in brackets as JSON has it.
func (f *file) withRules(added []rule) []byte {
	text, indent := f.text, strings.Repeat(" ", max(f.list.Column-1, 0))
	inBrackets := f.list.Style&yaml.FlowStyle != 0
	if inBrackets && len(f.rules) == 0 && f.document.Content[0].Style&yaml.FlowStyle == 0 {
		text, indent, inBrackets = emptyList.ReplaceAll(text, []byte("$1")), "  ", false
	}
	if !inBrackets {
		return append(endLine(text), indent+savedComment+listItems(added, indent)...)
	}
	end := listEnd.FindIndex(text)
	if end == nil {
		return text
	}
	extended := slices.Clone(text[:end[0]])
	for i, r := range added {
		if i > 0 || len(f.rules) > 0 {
			extended = append(extended, ',')
		}
		item, _ := json.Marshal(r) // no field can fail to marshal
		extended = append(append(extended, "\n    "...), item...)
	}
	return append(extended, text[end[0]:]...)
}

func endLine(text []byte) []byte {
	if len(text) == 0 || bytes.HasSuffix(text, []byte("\n")) {
		return slices.Clip(text)
	}
	return append(slices.Clip(text), '\n')
}
