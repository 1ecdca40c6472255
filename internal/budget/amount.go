package budget

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sosodev/duration"
)

const (
	durationForms = "2h, 90m, 1h30m, 3600s or PT2H"
	// maxDuration bounds every duration that is read, so that a sum over a whole fleet cannot overflow.
	maxDuration = 366 * Window
)

// These patterns are checked first, because the parsers would also accept signs, months, units out of order and a
// bare "PT".
var (
	plainForm = regexp.MustCompile(`^(\d+(\.\d+)?[hms])+$`)
	isoForm   = regexp.MustCompile(`^P(\d{1,9}D)?(T(\d{1,9}(\.\d+)?H)?(\d{1,9}(\.\d+)?M)?(\d{1,9}(\.\d+)?S)?)?$`)
	daysForm  = regexp.MustCompile(`^(\d+)d(?:ays?)?(.*)$`)
	bareForm  = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

// ParseDuration reads 2h, 90m, 1h30m, 3600s, 7d or PT2H, in either case and with any spaces.
// A bare number other than 0 is ambiguous, and refused.
func ParseDuration(text string) (time.Duration, error) { return parseDuration(text, durationForms) }

func parseDuration(text, forms string) (time.Duration, error) {
	clean := normalize(text)
	iso := strings.ToUpper(clean)
	if m := daysForm.FindStringSubmatch(clean); m != nil {
		iso = strings.TrimSuffix(strings.ToUpper("P"+m[1]+"DT"+m[2]), "T")
	}
	switch {
	case clean == "0":
		return 0, nil
	case bareForm.MatchString(clean):
		return 0, fmt.Errorf("%.40q has no unit: use %s", text, forms)
	case plainForm.MatchString(clean):
		if d, err := time.ParseDuration(clean); err == nil && d <= maxDuration {
			return d, nil
		}
		return 0, fmt.Errorf("%.40q is longer than a year", text)
	case isoForm.MatchString(iso) && iso != "P" && !strings.HasSuffix(iso, "T"):
		d, err := duration.Parse(iso)
		if err != nil || ((d.Days*24+d.Hours)*60+d.Minutes)*60+d.Seconds > maxDuration.Seconds() {
			return 0, fmt.Errorf("%.40q is longer than a year", text)
		}
		return d.ToTimeDuration(), nil
	}
	return 0, fmt.Errorf("%.40q is not understood: use %s", text, forms)
}

// normalize lowers the case, removes spaces, shortens units such as "min" to one letter, and turns a decimal comma
// into a point. A comma before three digits may separate thousands, so it is kept and the parser refuses it.
func normalize(text string) string {
	return decimalComma.ReplaceAllString(unitWords.Replace(strings.ToLower(strings.Join(strings.Fields(text), ""))), "$1.$2")
}

var unitWords = strings.NewReplacer(
	"hours", "h", "hour", "h", "hrs", "h", "hr", "h",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"seconds", "s", "second", "s", "secs", "s", "sec", "s",
)

var decimalComma = regexp.MustCompile(`(\d),(\d{1,2}[hms%])`)

// Amount is a length of runtime, or a share of the quota.
type Amount struct {
	Share  float64 // from 0 to 1
	Length time.Duration
}

// ParseAmount reads a share such as 10%, or a duration as ParseDuration does.
func ParseAmount(text string) (Amount, error) {
	number, isShare := strings.CutSuffix(normalize(text), "%")
	if !isShare {
		length, err := parseDuration(text, "a share such as 10%, or a duration such as "+durationForms)
		return Amount{Length: length}, err
	}
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || !bareForm.MatchString(number) || percent > 100 {
		return Amount{}, fmt.Errorf("%.40q is not a share: use 0%% to 100%%", text)
	}
	return Amount{Share: percent / 100}, nil
}

// Of returns the amount's length under the given quota.
func (a Amount) Of(quota time.Duration) time.Duration {
	return a.Length + time.Duration(a.Share*float64(quota)).Round(time.Millisecond)
}

// String gives a form that ParseAmount reads back.
func (a Amount) String() string {
	if a.Share > 0 {
		return strconv.FormatFloat(math.Round(a.Share*1e8)/1e6, 'f', -1, 64) + "%"
	}
	return strconv.FormatFloat(a.Length.Seconds(), 'f', -1, 64) + "s"
}

// FromSeconds converts a number of seconds from JSON to a duration of at most a year, positive or negative.
func FromSeconds(seconds float64) time.Duration {
	return time.Duration(max(-maxDuration.Seconds(), min(seconds, maxDuration.Seconds())) * float64(time.Second))
}

// Seconds rounds d to the whole seconds that outputs and replies carry.
func Seconds(d time.Duration) int64 { return int64(d.Round(time.Second) / time.Second) }

// Human writes d for a reader, as "45 s", "12 min" or "2 h 5 min".
func Human(d time.Duration) string {
	if seconds := Seconds(max(d, 0)); seconds < 120 && seconds != 60 {
		return fmt.Sprintf("%d s", seconds)
	}
	minutes := int64(d.Round(time.Minute) / time.Minute)
	switch {
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	}
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}
