package rules

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
)

// The ranges of the fields.
const (
	minEvery, maxEvery   = time.Minute, 30 * 24 * time.Hour
	maxSettle            = time.Hour
	minWeight, maxWeight = 0.01, 1000
)

// settings are the fields of one rule. A field that the rule does not set is nil.
type settings struct {
	Every         *interval        `json:"every,omitempty"`
	Start         *startTime       `json:"start,omitempty"`
	Priority      *budget.Priority `json:"priority,omitempty"`
	Weight        *float64         `json:"weight,omitempty"`
	DailyCap      *dailyCap        `json:"daily-cap,omitempty"`
	Settle        *settle          `json:"settle,omitempty"`
	Paused        *bool            `json:"paused,omitempty"`
	AzureSchedule *azureSchedule   `json:"azure-schedule,omitempty"`
}

func (s settings) String() string {
	var parts []string
	for _, f := range fields {
		if value := f.text(s); value != "" {
			parts = append(parts, f.name+": "+value)
		}
	}
	return strings.Join(parts, ", ")
}

// field reads and writes one of the settings as text.
type field struct {
	name string
	set  func(s *settings, text string) error
	text func(s settings) string // empty if the field is not set
}

var fields = []field{
	newField("every", func(s *settings) **interval { return &s.Every }, unmarshal),
	newField("start", func(s *settings) **startTime { return &s.Start }, unmarshal),
	newField("priority", func(s *settings) **budget.Priority { return &s.Priority }, unmarshal),
	newField("weight", func(s *settings) **float64 { return &s.Weight }, parseWeight),
	newField("daily-cap", func(s *settings) **dailyCap { return &s.DailyCap }, unmarshal),
	newField("settle", func(s *settings) **settle { return &s.Settle }, unmarshal),
	newField("paused", func(s *settings) **bool { return &s.Paused }, parseBool),
	newField("azure-schedule", func(s *settings) **azureSchedule { return &s.AzureSchedule }, unmarshal),
}

func newField[T any](name string, place func(*settings) **T, parse func(*T, string) error) field {
	return field{
		name: name,
		set: func(s *settings, text string) error {
			*place(s) = new(T)
			return parse(*place(s), text)
		},
		text: func(s settings) string {
			if value := *place(&s); value != nil {
				return fmt.Sprint(*value)
			}
			return ""
		},
	}
}

func unmarshal[T interface{ UnmarshalText([]byte) error }](value T, text string) error {
	return value.UnmarshalText([]byte(text))
}

// decimalComma matches a number such as 1,5. Three digits after a comma could be thousands.
var decimalComma = regexp.MustCompile(`^(\d+),(\d\d?)$`)

func parseWeight(weight *float64, text string) (err error) {
	*weight, err = strconv.ParseFloat(decimalComma.ReplaceAllString(text, "$1.$2"), 64)
	if err == nil && *weight >= minWeight && *weight <= maxWeight {
		return nil
	}
	return fmt.Errorf("%.40q is not a number from %v to %v", text, minWeight, maxWeight)
}

func parseBool(value *bool, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		*value = true
	case "false", "no", "off":
		*value = false
	default:
		return fmt.Errorf("%.40q is neither true nor false", text)
	}
	return nil
}

// none is the value with which a later rule switches a field off.
const none = "none"

func isNone(text []byte) bool {
	word := strings.ToLower(string(text))
	return word == none || word == "off" || word == "never"
}

// formatDuration writes 1h30m where time.Duration writes 1h30m0s, and "none" for zero.
func formatDuration(d time.Duration) string {
	if d == 0 {
		return none
	}
	text := d.String()
	if d < time.Second {
		text = strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"
	}
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// parseDuration reads a duration from least to most, or "none" as zero. The hint says what to write instead.
func parseDuration(into *time.Duration, text []byte, least, most time.Duration, hint string) (err error) {
	if isNone(text) {
		*into = 0
		return nil
	}
	if *into, err = budget.ParseDuration(string(text)); err == nil && (*into < least || *into > most) {
		return fmt.Errorf("%.40q is out of range: use %s", text, hint)
	}
	return err
}

// interval is the value of "every".
type interval time.Duration

func (d interval) String() string               { return formatDuration(time.Duration(d)) }
func (d interval) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
func (d *interval) UnmarshalText(text []byte) error {
	return parseDuration((*time.Duration)(d), text, minEvery, maxEvery, "1 minute to 30 days, or none for no timer")
}

// dailyCap refuses 0, which some would write for no cap and others for no runs.
type dailyCap time.Duration

func (d dailyCap) String() string               { return formatDuration(time.Duration(d)) }
func (d dailyCap) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
func (d *dailyCap) UnmarshalText(text []byte) error {
	return parseDuration((*time.Duration)(d), text, time.Second, budget.Window, `1 second to 24 hours, none for no cap, or "paused: true" for no runs`)
}

type settle time.Duration

// defaultSettle is written "default", and goes back to the function's own setting.
const defaultSettle settle = -1

func (d settle) String() string {
	switch d {
	case defaultSettle:
		return "default"
	case 0:
		return "0s"
	}
	return formatDuration(time.Duration(d))
}

func (d settle) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d *settle) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), defaultSettle.String()) {
		*d = defaultSettle
		return nil
	}
	return parseDuration((*time.Duration)(d), text, 0, maxSettle, "0 to 1 hour, or default")
}

// startTime is the value of "start". The zero time is written "none".
type startTime time.Time

func (t startTime) String() string {
	if time.Time(t).IsZero() {
		return none
	}
	return time.Time(t).Format(time.RFC3339Nano)
}

func (t startTime) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

func (t *startTime) UnmarshalText(text []byte) (err error) {
	if *t = (startTime{}); !isNone(text) {
		*(*time.Time)(t), err = parseTime(string(text))
	}
	return err
}

// parseTime reads RFC 3339, which allows lower case and a space in place of the T. The zone may also
// be +0100, as the date command writes it.
func parseTime(text string) (time.Time, error) {
	clean := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	t, err := time.Parse(time.RFC3339, clean)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", clean)
	}
	if t = t.UTC(); err != nil || t.Year() < 0 || t.Year() > 9999 {
		return t, fmt.Errorf("%.40q is not a time with a zone, such as 2027-01-31T02:00:00Z or 2027-01-31T03:00:00+01:00", text)
	}
	return t, nil
}

// azureSchedule is written as "15m from 2027-01-31T02:00:00Z".
type azureSchedule fleet.Schedule

func (s azureSchedule) String() string {
	return formatDuration(s.Interval) + " from " + s.Start.UTC().Format(time.RFC3339Nano)
}

func (s azureSchedule) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *azureSchedule) UnmarshalText(text []byte) (err error) {
	length, start, _ := strings.Cut(strings.ToLower(string(text)), " from ")
	if s.Interval, err = budget.ParseDuration(length); err == nil {
		s.Start, err = parseTime(strings.TrimSpace(start))
	}
	if err != nil || s.Interval == 0 {
		return fmt.Errorf(`%.60q is not an interval and a start time, such as "15m from 2027-01-31T02:00:00Z"`, text)
	}
	return nil
}
