package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"indexgate/internal/web"
)

// maxSummary is a little under the 1 MiB past which GitHub drops a step's whole summary.
const maxSummary = 1_000_000

// Runner is the protocol of the GitHub Actions runner, and the only code that knows it.
type Runner struct {
	getenv func(string) string
	stdout io.Writer
	// listening means that we run as an Action, so that the runner takes its commands out of our
	// output. Anywhere else a mask would print the secret.
	listening bool
}

// NewRunner returns the runner that the environment describes, if there is one. A program that was
// given arguments runs in a shell step, where it sends no commands.
func NewRunner(getenv func(string) string, stdout io.Writer, hasArguments bool) Runner {
	present := getenv("GITHUB_ACTIONS") == "true" || getenv("GITHUB_OUTPUT") != ""
	return Runner{getenv: getenv, stdout: stdout, listening: present && !hasArguments}
}

// Input returns an input of the Action. It also takes underscores for hyphens, since
// a shell cannot set the runner's spelling.
func (r Runner) Input(name string) string {
	variable := "INPUT_" + strings.ToUpper(name)
	return strings.TrimSpace(cmp.Or(r.getenv(variable), r.getenv(strings.ReplaceAll(variable, "-", "_"))))
}

var commandEscapes = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")

// command sends add-mask, warning or error. It reports false if no runner is listening.
func (r Runner) command(name, value string) bool {
	if r.listening {
		_, _ = fmt.Fprintf(r.stdout, "::%s::%s\n", name, commandEscapes.Replace(value))
	}
	return r.listening
}

// Output is one output of the Action.
type Output struct{ Name, Value string }

// SetOutputs gives the outputs to later steps.
func (r Runner) SetOutputs(outputs []Output) error {
	var file strings.Builder
	delimiter := "indexgate_" + rand.Text()
	for _, o := range outputs {
		file.WriteString(o.Name + "<<" + delimiter + "\n" + o.Value + "\n" + delimiter + "\n")
	}
	return r.appendTo("GITHUB_OUTPUT", file.String())
}

// AddSummary adds to the step summary as much as GitHub will show.
func (r Runner) AddSummary(markdown string) error {
	if len(markdown) > maxSummary {
		markdown = markdown[:strings.LastIndexByte(markdown[:maxSummary], '\n')+1] + "\nThe rest does not fit here: see the log.\n"
	}
	return r.appendTo("GITHUB_STEP_SUMMARY", markdown)
}

// WriteTempFile writes a file that the job's later steps can read, and returns its path. Outside a
// workflow it writes nothing.
func (r Runner) WriteTempFile(pattern, content string) (string, error) {
	dir := r.getenv("RUNNER_TEMP")
	if dir == "" {
		return "", nil
	}
	path := filepath.Join(dir, strings.Replace(pattern, "*", rand.Text(), 1))
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil { // A step in a container may be another user.
		return "", fmt.Errorf("write a file in RUNNER_TEMP: %w", err)
	}
	return path, nil
}

func (r Runner) appendTo(variable, content string) error {
	path := r.getenv(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	return nil
}

// StepIdentity names this step of this workflow run, and stays the same when its job is run again.
// It is empty outside a workflow.
func (r Runner) StepIdentity() string {
	if r.getenv("GITHUB_RUN_ID") == "" {
		return ""
	}
	return strings.Join([]string{r.getenv("GITHUB_REPOSITORY"), r.getenv("GITHUB_RUN_ID"), r.getenv("GITHUB_JOB"), r.getenv("GITHUB_ACTION")}, "\n")
}

// IDTokens returns a source of fresh OIDC tokens, or nil if the job may not have any.
func (r Runner) IDTokens(client *web.Client, audience string) func(context.Context) (string, error) {
	address, bearer := r.getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), r.getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	if address == "" || bearer == "" {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		u, err := web.ParseURL(address)
		if err != nil {
			return "", fmt.Errorf("ACTIONS_ID_TOKEN_REQUEST_URL: %w", err)
		}
		query := u.Query()
		query.Set("audience", audience)
		u.RawQuery = query.Encode()
		reply, err := client.Do(ctx, web.Request{Method: http.MethodGet, URL: u.String(), Header: http.Header{"Authorization": {"Bearer " + bearer}}})
		if err != nil {
			return "", fmt.Errorf("get GitHub's OIDC token: %w", err)
		}
		var token struct{ Value string }
		if !reply.OK() || json.Unmarshal(reply.Body, &token) != nil || token.Value == "" {
			return "", fmt.Errorf("get GitHub's OIDC token: %s with no token; the job needs `permissions: id-token: write`", web.StatusLine(reply.Status))
		}
		return token.Value, nil
	}
}
