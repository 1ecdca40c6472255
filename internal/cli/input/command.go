package input

import (
	"errors"
	"slices"
	"strings"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/names"
)

// Mode is the command, or the Action's input of that name.
type Mode string

// The modes.
const (
	ModeCheck  Mode = "check"
	ModeRun    Mode = "run"
	ModeReport Mode = "report"
	ModePlan   Mode = "plan"
	ModeRules  Mode = "rules"
	// These are on the command line only.
	ModeVerify Mode = "verify"
	ModeQueue  Mode = "queue"
	ModeStatus Mode = "status"
)

// Decides reports whether the mode decides on runs, on the service or through the function.
func (m Mode) Decides() bool { return m == ModeCheck || m == ModeRun }

// needsService reports whether the mode always works on the service itself.
func (m Mode) needsService() bool { return m == ModeReport || m == ModePlan || m == ModeVerify }

// Verb is the word after queue or rules.
type Verb string

// The verbs.
const (
	VerbShow   Verb = "show"
	VerbPause  Verb = "pause"
	VerbResume Verb = "resume"
	VerbRetry  Verb = "retry"
	VerbCancel Verb = "cancel"
	VerbCheck  Verb = "check"
	VerbApply  Verb = "apply"
)

// OnlyReads reports whether the function's read token is enough for the command.
func (in *Values) OnlyReads() bool { return in.Mode == ModeStatus || in.Verb == VerbShow }

// readCommand sets the mode, the verb and the rules file, and returns the indexers that follow them.
func (in *Values) readCommand(r *reader, c *CommandLine) []string {
	in.RulesFile = strings.TrimSpace(c.Rules)
	words := slices.DeleteFunc(append([]string{c.Command, c.First}, c.More...), func(word string) bool { return word == "" })
	if len(words) == 0 {
		if in.Mode = r.oneOf("mode", c.Mode, ModeCheck, ModeRun, ModeReport, ModePlan, ModeRules); in.Mode == ModeRules {
			in.Verb = VerbApply
		}
		return nil
	}
	in.Mode = r.oneOf("mode", words[0], ModeCheck, ModeRun, ModeReport, ModePlan, ModeRules, ModeVerify, ModeQueue, ModeStatus)
	if flag := Mode(fold(c.Mode)); flag != ModeCheck && flag != in.Mode {
		r.note("mode", errors.New("it differs from the command: give one of them"))
	}
	words = words[1:]
	switch {
	case in.Mode != ModeQueue && in.Mode != ModeRules:
		return words
	case len(words) == 0:
		in.Verb = VerbShow
		return nil
	case in.Mode == ModeQueue:
		in.Verb = r.oneOf("queue", words[0], VerbShow, VerbPause, VerbResume, VerbRetry, VerbCancel)
		return words[1:]
	}
	in.Verb = r.oneOf("rules", words[0], VerbShow, VerbCheck, VerbApply)
	switch files := words[1:]; {
	case len(files) > 1, len(files) == 1 && in.RulesFile != "":
		r.note("rules", errors.New("give one file, which holds all the rules"))
	case len(files) == 1:
		in.RulesFile = files[0]
	}
	return nil
}

// misplaced finds an input that the mode would ignore, although the user relies on it.
func (in *Values) misplaced() error {
	for _, x := range []struct {
		name  string
		given bool
		modes []Mode
	}{
		{"apply", in.Apply, []Mode{ModePlan}},
		{"unschedule", in.Unschedule, []Mode{ModePlan}},
		{"restore", in.Restore, []Mode{ModePlan}},
		{"rules", in.RulesFile != "", []Mode{ModePlan, ModeRules}},
		{"reset", in.Request.Reset, []Mode{ModeCheck, ModeRun}},
		{"extra-runs", in.Request.ExtraRuns > 0, []Mode{ModeCheck, ModeRun}},
		{"on-low: wait", in.OnLow == progress.Wait, []Mode{ModeCheck, ModeRun}},
		{"on-low: queue", in.OnLow == progress.Queue, []Mode{ModeRun}},
	} {
		if x.given && !slices.Contains(x.modes, in.Mode) {
			return result.BadInput(x.name, "it is for the mode %s, and this is %s", alternatives(x.modes), in.Mode)
		}
	}
	return nil
}

// conflict finds an input that is missing, or that cannot be honoured together with another.
func (in *Values) conflict() error {
	patterns := in.Request.Patterns
	switch {
	case len(patterns) == 0 && (in.Mode == ModeRun || in.Verb == VerbCancel):
		return result.BadInput("indexers", "name at least one, such as docs-indexer, or a glob such as tenant-*")
	case len(patterns) > 0 && in.Mode == ModeQueue && in.Verb != VerbRetry && in.Verb != VerbCancel:
		return result.BadInput("indexers", "only queue retry and queue cancel take them")
	case len(patterns) > 0 && in.Mode == ModeRules:
		return result.BadInput("indexers", "the rules file names the indexers, and replaces all the rules")
	case in.Mode == ModeStatus && (len(patterns) != 1 || names.IsGlob(patterns[0])):
		return result.BadInput("indexers", "status takes one name and no glob; indexgate queue shows all that are not up to date")
	case in.RulesFile == "" && (in.Verb == VerbCheck || in.Verb == VerbApply):
		return result.BadInput("rules", "give the path of the rules file")
	case in.RulesFile != "" && in.Verb == VerbShow:
		return result.BadInput("rules", "to use a file, give the command rules check FILE or rules apply FILE")
	case in.RulesFile == "" && in.Restore:
		return result.BadInput("rules", "restore needs the rules file in which unschedule saved the schedules")
	case in.Restore && in.Unschedule:
		return result.BadInput("restore", "it undoes unschedule, so give only one of them")
	case in.OnLow == progress.Queue && in.Request.ExtraRuns > 0:
		return result.BadInput("extra-runs", "the function cannot queue runs that it does not start: set on-low to fail, continue or wait")
	case in.ViaFunction && in.Mode.needsService():
		return result.BadInput("function-url", "%s reads the search service itself: give endpoint and a way to sign in instead", in.Mode)
	case in.HandsOver && in.Request.Reserve != budget.DefaultReserve:
		return result.BadInput("min-remaining", "the function (function-url or INDEXGATE_URL) keeps its own reserve: leave it out, or use priority urgent to spend the reserve")

	case in.ViaFunction || in.Verb == VerbCheck: // what follows is missing the function
	case !in.Mode.Decides() && !in.Mode.needsService():
		return result.BadInput("function-url", "%s needs the function's URL: give it here, or set INDEXGATE_URL", in.Mode)
	case in.OnLow == progress.Queue:
		return result.BadInput("on-low", "queue needs function-url; without a function use fail, continue or wait")
	case in.IdempotencyKey != "" && in.Request.Reset && in.Mode == ModeRun:
		return result.BadInput("idempotency-key", "only the function can remember a reset, so it needs function-url")
	case in.FunctionToken != "":
		return result.BadInput("function-url", "it is empty, although function-token is set: give both or neither")
	}
	return nil
}
