package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"indexgate/internal/cli/input"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/text"
)

// finish ends every step. It reports the error, writes the summary, the outputs and the JSON, and
// returns the exit code.
func finish(s *invocation, err error, jsonTo io.Writer) int {
	code := result.ExitCode(err)
	if err != nil {
		s.Result.Message = err.Error()
		s.Log.Error(err.Error())
	}
	s.Result.Message = text.Line(s.Log.Redact(s.Result.Message))
	if s.in.Mode == input.ModeRun {
		s.Result.Total()
	}
	if s.reply == nil {
		s.reply = s.Result
		s.summary.WriteString(view.Summary(string(s.in.Mode), s.Result, code).Markdown())
	} else if err != nil {
		s.summary.WriteString("\n**" + text.Markdown(s.Result.Message) + "**\n")
	}
	if err := s.runner.AddSummary(s.Log.Redact(s.summary.String())); err != nil {
		s.Log.Warn(err.Error())
	}

	encoded, err := json.Marshal(s.reply)
	reply := s.Log.Redact(string(encoded))
	_, _ = fmt.Fprintln(jsonTo, reply)
	file, fileErr := s.runner.WriteTempFile("indexgate-*.json", reply+"\n")
	if fileErr != nil {
		s.Log.Warn(fileErr.Error())
	}
	if err = errors.Join(err, s.runner.SetOutputs(s.Result.Outputs(reply, file))); err != nil {
		s.Log.Error(err.Error())
		return max(code, result.ExitError)
	}
	return code
}
