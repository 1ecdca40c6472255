package budget_test

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/budget"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2h": 2 * time.Hour, "90m": 90 * time.Minute, "1h30m": 90 * time.Minute, "3600s": time.Hour, "PT2H": 2 * time.Hour,
		"pt2h": 2 * time.Hour, "2H": 2 * time.Hour, "\t1h 30m\r\n": 90 * time.Minute, "1.5h": 90 * time.Minute,
		"1,5h": 90 * time.Minute, "P1D": 24 * time.Hour, "PT1H30M": 90 * time.Minute, "0": 0, "0s": 0,
		"2 h 24 min": 144 * time.Minute, "30 Minutes": 30 * time.Minute, "1,5 hours": 90 * time.Minute, "45sec": 45 * time.Second,
		"7d": 168 * time.Hour, "1 day 12 hours": 36 * time.Hour,
	} {
		if got, err := budget.ParseDuration(text); err != nil || got != want {
			t.Errorf("%q is %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestBadDurationsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"90": "has no unit", "1.5": "has no unit", "": "not understood", "-1h": "not understood", "PT": "not understood",
		"P": "not understood", "P1M": "not understood", "PT1M1H": "not understood", "10%": "not understood",
		"3,600s": "not understood", "5ms": "not understood", "99999999999h": "longer than a year", "P999999999D": "longer than a year",
	} {
		if got, err := budget.ParseDuration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestAmounts(t *testing.T) {
	for text, want := range map[string]time.Duration{"10%": 144 * time.Minute, "12,5 %": 3 * time.Hour, "100%": 24 * time.Hour, "0%": 0, "2h": 2 * time.Hour} {
		if got, err := budget.ParseAmount(text); err != nil || got.Of(24*time.Hour) != want {
			t.Errorf("%q of a day is %v, %v; want %v", text, got.Of(24*time.Hour), err, want)
		}
	}
	for _, text := range []string{"101%", "-5%", "%", "nan%", "1e1%", "10", "ten"} {
		if got, err := budget.ParseAmount(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestHuman(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0 s", 45 * time.Second: "45 s", time.Minute: "1 min", 90 * time.Second: "90 s",
		12 * time.Minute: "12 min", time.Hour - time.Second: "1 h", 125 * time.Minute: "2 h 5 min",
	} {
		if got := budget.Human(d); got != want {
			t.Errorf("%v is %q, want %q", d, got, want)
		}
	}
}

func FuzzParseAmount(f *testing.F) {
	for _, seed := range []string{"2h", "1h30m", "PT2H", "10%", "0", "P1DT1.5S", "1,5 H", "90"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := budget.ParseAmount(text)
		if err != nil {
			return
		}
		length := amount.Of(24 * time.Hour)
		if length < 0 || length > 367*24*time.Hour {
			t.Fatalf("%q is %v", text, length)
		}
		again, err := budget.ParseAmount(amount.String())
		if err != nil || (again.Of(24*time.Hour)-length).Abs() > 2*time.Millisecond {
			t.Fatalf("%q is written %q, which reads back as %v, %v", text, amount, again, err)
		}
	})
}
