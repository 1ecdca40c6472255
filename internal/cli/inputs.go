package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/names"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/text"
)

type mode string

const (
	modeCheck  mode = "check"
	modeRun    mode = "run"
	modeReport mode = "report"
	modePlan   mode = "plan"
	modeQueue  mode = "queue"  // on the command line only
	modeVerify mode = "verify" // likewise
)

// readsService reports whether the mode always works on the service itself.
func (m mode) readsService() bool { return m == modeReport || m == modePlan || m == modeVerify }

// inputs is what the user asked for, checked.
type inputs struct {
	mode mode
	verb verb // in modeQueue
	progress.Options
	timeout                    time.Duration
	apply, unschedule, restore bool
	rulesFile                  string

	endpoint, clientID, tenantID, apiVersion   string
	apiKey                                     search.Key
	functionURL, functionToken, idempotencyKey string
	// urlFromEnvironment means that functionURL is the value of INDEXGATE_URL.
	urlFromEnvironment bool
}

// inputs checks the values. Its error is the first that is wrong; the mode is set even then, if it is one.
func (c *commandLine) inputs(getenv func(string) string) (inputs, error) {
	var r reader
	in := inputs{
		endpoint: strings.TrimSpace(c.Endpoint), clientID: c.ClientID, tenantID: c.TenantID, apiVersion: c.APIVersion,
		apiKey: search.Key(c.APIKey), functionToken: strings.TrimSpace(c.FunctionToken), idempotencyKey: strings.TrimSpace(c.IdempotencyKey),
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
		in.Request.Estimate = run.Bound(estimate, budget.DedicatedRunLimit)
	}
	if value := fold(c.DailyCap); value != "" && value != "none" {
		in.Request.Cap = r.length("daily-cap", c.DailyCap)
	}
	r.note("priority", in.Request.Priority.UnmarshalText([]byte(c.Priority)))
	in.OnLow = oneOf(&r, "on-low", c.OnLow, progress.Fail, progress.Continue, progress.Wait, progress.Queue)
	in.Request.Reset = r.toggle("reset", c.Reset)
	in.WaitForCompletion = r.toggle("wait-for-completion", c.WaitForCompletion)
	in.timeout = r.length("timeout", c.Timeout)
	settle, err := budget.ParseDuration(c.Settle)
	r.note("settle", err)
	if in.Request.Priority != budget.Urgent {
		in.Settle = min(settle, in.timeout/10)
	}
	in.apply, in.unschedule = r.toggle("apply", c.Apply), r.toggle("unschedule", c.Unschedule)
	in.restore, in.rulesFile = r.toggle("restore", c.Restore), strings.TrimSpace(c.Rules)
	in.chooseFunction(&r, strings.TrimSpace(c.FunctionURL), strings.TrimSpace(getenv("INDEXGATE_URL")))
	in.ViaFunction = in.functionURL != ""
	in.HandsOver = in.ViaFunction && in.mode == modeRun
	return in, cmp.Or(r.err, in.conflict())
}

// chooseFunction sets functionURL from the input, or else from the environment. A run never goes
// round an exported function unless the input says so, because its queue may be paused.
func (in *inputs) chooseFunction(r *reader, given, exported string) {
	switch {
	case fold(given) == "none":
	case given != "":
		in.functionURL = given
	case exported == "" || in.mode.readsService():
	case in.endpoint != "" && in.mode == modeCheck: // it starts nothing, so it may ask the service that is named
	case in.endpoint != "" && in.mode == modeRun:
		r.note("endpoint", errors.New("INDEXGATE_URL is set too, and that function may serve another service: "+
			"leave endpoint out to go through the function, or set function-url to none to go round it and its queue"))
	default:
		in.functionURL, in.urlFromEnvironment = exported, true
	}
}

// readCommand sets the mode and the verb, and returns the indexers that follow them.
func (in *inputs) readCommand(r *reader, c *commandLine) []string {
	words := slices.DeleteFunc(append([]string{c.Command, c.First}, c.More...), func(word string) bool { return word == "" })
	if len(words) == 0 {
		in.mode = oneOf(r, "mode", c.Mode, modeCheck, modeRun, modeReport, modePlan)
		return nil
	}
	in.mode = oneOf(r, "mode", words[0], modeCheck, modeRun, modeReport, modePlan, modeVerify, modeQueue)
	if flag := mode(fold(c.Mode)); flag != modeCheck && flag != in.mode {
		r.note("mode", errors.New("it differs from the command: give one of them"))
	}
	if in.mode != modeQueue || len(words) == 1 {
		return words[1:]
	}
	in.verb = oneOf(r, "queue", words[1], verbPause, verbResume, verbRetry, verbCancel)
	return words[2:]
}

// conflict finds an input that is missing, or that would be ignored where the user relies on it.
func (in *inputs) conflict() error {
	named, viaFunction := len(in.Request.Patterns) > 0, in.ViaFunction
	switch {
	case !named && (in.mode == modeRun || in.verb == verbCancel):
		return result.BadInput("indexers", "name at least one, such as docs-indexer, or a glob such as tenant-*")
	case named && in.mode == modeQueue && in.verb != verbRetry && in.verb != verbCancel:
		return result.BadInput("indexers", "only queue retry and queue cancel take them")
	case in.apply && in.mode != modePlan:
		return result.BadInput("apply", "it is for the mode plan, and this is %s", in.mode)
	case in.unschedule && in.mode != modePlan:
		return result.BadInput("unschedule", "it is for the mode plan, and this is %s", in.mode)
	case in.restore && in.mode != modePlan:
		return result.BadInput("restore", "it is for the mode plan, and this is %s", in.mode)
	case in.restore && in.unschedule:
		return result.BadInput("restore", "it undoes unschedule, so give only one of them")
	case in.restore && in.rulesFile == "":
		return result.BadInput("rules", "restore needs the rules file in which unschedule saved the schedules")
	case in.rulesFile != "" && in.mode != modePlan:
		return result.BadInput("rules", "it is for the mode plan, and this is %s", in.mode)
	case in.OnLow == progress.Wait && in.mode.readsService():
		return result.BadInput("on-low", "wait is for the modes check and run; in %s use fail or continue", in.mode)
	case in.Request.Reset && in.mode != modeCheck && in.mode != modeRun:
		return result.BadInput("reset", "it is for the modes check and run, and this is %s", in.mode)
	case in.OnLow == progress.Queue && !viaFunction:
		return result.BadInput("on-low", "queue needs function-url; without a function use fail, continue or wait")
	case in.OnLow == progress.Queue && in.mode != modeRun:
		return result.BadInput("on-low", "queue is for the mode run, since %s starts nothing; use fail, continue or wait", in.mode)
	case !viaFunction && in.mode == modeQueue:
		return result.BadInput("function-url", "queue needs the function's URL: give --function-url, or set INDEXGATE_URL")
	case !viaFunction && in.idempotencyKey != "" && in.Request.Reset && in.mode == modeRun:
		return result.BadInput("idempotency-key", "only the function can remember a reset, so it needs function-url")
	case !viaFunction && in.functionToken != "":
		return result.BadInput("function-url", "it is empty, although function-token is set: give both or neither")
	case viaFunction && in.mode.readsService():
		return result.BadInput("function-url", "%s reads the search service itself: give endpoint and a way to sign in instead", in.mode)
	case viaFunction && in.mode == modeRun && in.Request.Reserve != budget.DefaultReserve:
		return result.BadInput("min-remaining", "the function keeps its own reserve: leave it out, or use priority urgent to spend the reserve")
	}
	return nil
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

func oneOf[Word ~string](r *reader, name, value string, accepted ...Word) Word {
	if word := Word(fold(value)); slices.Contains(accepted, word) {
		return word
	}
	words := make([]string, len(accepted))
	for i, word := range accepted {
		words[i] = string(word)
	}
	r.note(name, fmt.Errorf("%.40q is not understood: use %s", value, text.List(words, "or")))
	return ""
}
