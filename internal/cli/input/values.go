package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cost"
	"indexgate/internal/names"
	"indexgate/internal/search"
	"indexgate/internal/text"
)

// Values is what the user asked for, checked.
type Values struct {
	Mode Mode
	Verb Verb // in ModeQueue and ModeRules
	progress.Options
	Timeout                    time.Duration
	Apply, Unschedule, Restore bool
	RulesFile                  string

	Endpoint, ClientID, TenantID, APIVersion   string
	APIKey                                     search.Key
	FunctionURL, FunctionToken, IdempotencyKey string
	// URLFromEnvironment means that FunctionURL is the value of INDEXGATE_URL.
	URLFromEnvironment bool
}

// Values checks what was typed. Its error is the first value that is wrong; the mode is set even then, if it is one.
func (c *CommandLine) Values(getenv func(string) string) (Values, error) {
	var r reader
	in := Values{
		Endpoint: strings.TrimSpace(c.Endpoint), ClientID: c.ClientID, TenantID: c.TenantID, APIVersion: c.APIVersion,
		APIKey: search.Key(c.APIKey), FunctionToken: strings.TrimSpace(c.FunctionToken), IdempotencyKey: strings.TrimSpace(c.IdempotencyKey),
	}
	arguments := in.readCommand(&r, c)
	var err error
	in.Request.Patterns, err = names.ParsePatterns(slices.Concat(c.Indexers, arguments)...)
	r.note("indexers", err)
	in.Request.Reserve, err = budget.ParseAmount(cmp.Or(strings.TrimSpace(c.MinRemaining), budget.DefaultReserve.String()))
	r.note("min-remaining", err)
	if value := fold(c.Estimate); value != "" && value != "learned" {
		estimate, err := budget.ParseDuration(c.Estimate)
		r.note("estimate", err)
		in.Request.Estimate = cost.Bound(estimate, budget.DedicatedRunLimit)
	}
	if in.Request.ExtraRuns, err = strconv.Atoi(strings.TrimSpace(c.ExtraRuns)); err != nil || in.Request.ExtraRuns < 0 || in.Request.ExtraRuns > names.MaxPatterns {
		r.note("extra-runs", fmt.Errorf("%.40q is not understood: use a whole number from 0 to %d", c.ExtraRuns, names.MaxPatterns))
	}
	if value := fold(c.DailyCap); value != "" && value != "none" {
		in.Request.Cap = r.length("daily-cap", c.DailyCap)
	}
	r.note("priority", in.Request.Priority.UnmarshalText([]byte(c.Priority)))
	in.OnLow = r.oneOf("on-low", c.OnLow, progress.Fail, progress.Continue, progress.Wait, progress.Queue)
	in.Request.Reset = r.toggle("reset", c.Reset)
	in.WaitForCompletion = r.toggle("wait-for-completion", c.WaitForCompletion)
	in.Timeout = r.length("timeout", c.Timeout)
	settle, err := budget.ParseDuration(c.Settle)
	r.note("settle", err)
	if in.Request.Priority != budget.Urgent {
		in.Settle = min(settle, in.Timeout/10)
	}
	in.Apply, in.Unschedule = r.toggle("apply", c.Apply), r.toggle("unschedule", c.Unschedule)
	in.Restore = r.toggle("restore", c.Restore)
	in.chooseFunction(strings.TrimSpace(c.FunctionURL), strings.TrimSpace(getenv("INDEXGATE_URL")))
	in.ViaFunction = in.FunctionURL != ""
	in.HandsOver = in.ViaFunction && in.Mode == ModeRun
	return in, cmp.Or(r.err, in.misplaced(), in.conflict())
}

// chooseFunction sets FunctionURL from the input, or else from the environment. A run never goes
// round an exported function unless the input says so, because its queue may be paused.
func (in *Values) chooseFunction(given, exported string) {
	switch {
	case fold(given) == "none":
	case given != "":
		in.FunctionURL = given
	case exported == "" || in.Mode.needsService():
	case in.Endpoint != "" && in.Mode == ModeCheck: // it starts nothing, so it may ask the service that is named
	default:
		in.FunctionURL, in.URLFromEnvironment = exported, true
		in.RequiredEndpoint = in.Endpoint // the exported function may serve another service
	}
}

// reader keeps the first error in a series of inputs.
type reader struct{ err error }

func (r *reader) note(name string, err error) {
	if err != nil && r.err == nil {
		r.err = result.BadInput(name, "%w", err)
	}
}

func (r *reader) length(name, text string) time.Duration {
	d, err := budget.ParseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("zero would allow nothing: use a duration such as 2h or 90m, or leave it out")
	}
	r.note(name, err)
	return d
}

func (r *reader) toggle(name string, text toggle) bool {
	value, known := toggleValues[fold(string(text))]
	if !known {
		r.note(name, fmt.Errorf("%.40q is not understood: use true or false", text))
	}
	return value
}

func (r *reader) oneOf[Word ~string](name, value string, accepted ...Word) Word {
	if word := Word(fold(value)); slices.Contains(accepted, word) {
		return word
	}
	r.note(name, fmt.Errorf("%.40q is not understood: use %s", value, alternatives(accepted)))
	return ""
}

func alternatives[Word ~string](accepted []Word) string {
	words := make([]string, len(accepted))
	for i, word := range accepted {
		words[i] = string(word)
	}
	return text.List(words, "or")
}
