package cli

import (
	"errors"
	"slices"
	"strings"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/names"
)

type mode string

const (
	modeCheck  mode = "check"
	modeRun    mode = "run"
	modeReport mode = "report"
	modePlan   mode = "plan"
	modeRules  mode = "rules"
	// These are on the command line only.
	modeVerify mode = "verify"
	modeQueue  mode = "queue"
	modeStatus mode = "status"
)

// decides reports whether the mode decides on runs, on the service or through the function.
func (m mode) decides() bool { return m == modeCheck || m == modeRun }

// needsService reports whether the mode always works on the service itself.
func (m mode) needsService() bool { return m == modeReport || m == modePlan || m == modeVerify }

// verb is the word after queue or rules.
type verb string

const (
	verbShow   verb = "show"
	verbPause  verb = "pause"
	verbResume verb = "resume"
	verbRetry  verb = "retry"
	verbCancel verb = "cancel"
	verbCheck  verb = "check"
	verbApply  verb = "apply"
)

// onlyReads reports whether the function's read token is enough for the command.
func (in *inputs) onlyReads() bool { return in.mode == modeStatus || in.verb == verbShow }

// readCommand sets the mode, the verb and the rules file, and returns the indexers that follow them.
func (in *inputs) readCommand(r *reader, c *commandLine) []string {
	in.rulesFile = strings.TrimSpace(c.Rules)
	words := slices.DeleteFunc(append([]string{c.Command, c.First}, c.More...), func(word string) bool { return word == "" })
	if len(words) == 0 {
		if in.mode = oneOf(r, "mode", c.Mode, modeCheck, modeRun, modeReport, modePlan, modeRules); in.mode == modeRules {
			in.verb = verbApply
		}
		return nil
	}
	in.mode = oneOf(r, "mode", words[0], modeCheck, modeRun, modeReport, modePlan, modeRules, modeVerify, modeQueue, modeStatus)
	if flag := mode(fold(c.Mode)); flag != modeCheck && flag != in.mode {
		r.note("mode", errors.New("it differs from the command: give one of them"))
	}
	words = words[1:]
	switch {
	case in.mode != modeQueue && in.mode != modeRules:
		return words
	case len(words) == 0:
		in.verb = verbShow
		return nil
	case in.mode == modeQueue:
		in.verb = oneOf(r, "queue", words[0], verbShow, verbPause, verbResume, verbRetry, verbCancel)
		return words[1:]
	}
	in.verb = oneOf(r, "rules", words[0], verbShow, verbCheck, verbApply)
	switch files := words[1:]; {
	case len(files) > 1, len(files) == 1 && in.rulesFile != "":
		r.note("rules", errors.New("give one file, which holds all the rules"))
	case len(files) == 1:
		in.rulesFile = files[0]
	}
	return nil
}

// misplaced finds an input that the mode would ignore, although the user relies on it.
func (in *inputs) misplaced() error {
	for _, input := range []struct {
		name  string
		given bool
		modes []mode
	}{
		{"apply", in.apply, []mode{modePlan}},
		{"unschedule", in.unschedule, []mode{modePlan}},
		{"restore", in.restore, []mode{modePlan}},
		{"rules", in.rulesFile != "", []mode{modePlan, modeRules}},
		{"reset", in.Request.Reset, []mode{modeCheck, modeRun}},
		{"extra-runs", in.Request.ExtraRuns > 0, []mode{modeCheck, modeRun}},
		{"on-low: wait", in.OnLow == progress.Wait, []mode{modeCheck, modeRun}},
		{"on-low: queue", in.OnLow == progress.Queue, []mode{modeRun}},
	} {
		if input.given && !slices.Contains(input.modes, in.mode) {
			return result.BadInput(input.name, "it is for the mode %s, and this is %s", alternatives(input.modes), in.mode)
		}
	}
	return nil
}

// conflict finds an input that is missing, or that cannot be honoured together with another.
func (in *inputs) conflict() error {
	patterns := in.Request.Patterns
	switch {
	case len(patterns) == 0 && (in.mode == modeRun || in.verb == verbCancel):
		return result.BadInput("indexers", "name at least one, such as docs-indexer, or a glob such as tenant-*")
	case len(patterns) > 0 && in.mode == modeQueue && in.verb != verbRetry && in.verb != verbCancel:
		return result.BadInput("indexers", "only queue retry and queue cancel take them")
	case len(patterns) > 0 && in.mode == modeRules:
		return result.BadInput("indexers", "the rules file names the indexers, and replaces all the rules")
	case in.mode == modeStatus && (len(patterns) != 1 || names.IsGlob(patterns[0])):
		return result.BadInput("indexers", "status takes one name and no glob; indexgate queue shows all that are not up to date")
	case in.rulesFile == "" && (in.verb == verbCheck || in.verb == verbApply):
		return result.BadInput("rules", "give the path of the rules file")
	case in.rulesFile != "" && in.verb == verbShow:
		return result.BadInput("rules", "to use a file, give the command rules check FILE or rules apply FILE")
	case in.rulesFile == "" && in.restore:
		return result.BadInput("rules", "restore needs the rules file in which unschedule saved the schedules")
	case in.restore && in.unschedule:
		return result.BadInput("restore", "it undoes unschedule, so give only one of them")
	case in.OnLow == progress.Queue && in.Request.ExtraRuns > 0:
		return result.BadInput("extra-runs", "the function cannot queue runs that it does not start: set on-low to fail, continue or wait")
	case in.ViaFunction && in.mode.needsService():
		return result.BadInput("function-url", "%s reads the search service itself: give endpoint and a way to sign in instead", in.mode)
	case in.HandsOver && in.Request.Reserve != budget.DefaultReserve:
		return result.BadInput("min-remaining", "the function (function-url or INDEXGATE_URL) keeps its own reserve: leave it out, or use priority urgent to spend the reserve")

	case in.ViaFunction || in.verb == verbCheck: // what follows is missing the function
	case !in.mode.decides() && !in.mode.needsService():
		return result.BadInput("function-url", "%s needs the function's URL: give it here, or set INDEXGATE_URL", in.mode)
	case in.OnLow == progress.Queue:
		return result.BadInput("on-low", "queue needs function-url; without a function use fail, continue or wait")
	case in.idempotencyKey != "" && in.Request.Reset && in.mode == modeRun:
		return result.BadInput("idempotency-key", "only the function can remember a reset, so it needs function-url")
	case in.functionToken != "":
		return result.BadInput("function-url", "it is empty, although function-token is set: give both or neither")
	}
	return nil
}
