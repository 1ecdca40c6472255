// Package input reads and checks the command line's flags, which are also the Action's inputs.
package input

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"indexgate/internal/cli/console"
	"indexgate/internal/cli/result"

	"github.com/alecthomas/kong"
)

const description = `Keep Azure AI Search indexers within the daily runtime quota.

Commands:

    check [INDEXER...]          say whether the budget allows a run; start nothing
    run INDEXER...              run the indexers if it does, and follow them
    report                      show where the budget goes
    plan [INDEXER...]           plan schedules that fit the quota
    verify [INDEXER]            check what indexgate assumes of Azure; run the indexer once, if named
    queue                       show the function's state and queue; exit 1 if it cannot do its work
    queue pause|resume          stop or let the function start runs
    queue retry [INDEXER...]    trigger the failed again
    queue cancel INDEXER...     cancel their triggers
    status INDEXER              say whether its data is searchable, and if not, when it will be
    rules show                  print the function's rules
    rules check FILE            check a rules file, with no request
    rules apply FILE            replace the function's rules

Exit codes: 0 pass; 1 error, or a failed or timed-out run; 2 bad input; 3 the budget is in the way.`

// CommandLine is the one definition of the inputs, as they were typed. Each flag in the group
// "Inputs" is also an input of the Action; a test holds action.yml and the docs to them.
type CommandLine struct {
	// The words are three fields, because flags may stand between fields but not within one.
	Command string   `arg:"" optional:"" help:"One of the commands above."`
	First   string   `arg:"" optional:"" name:"indexer" help:"A name or a glob; after queue or rules, what to do."`
	More    []string `arg:"" optional:"" help:"More names or globs."`

	Mode              string   `group:"Inputs" default:"check" help:"check, run, report, plan or rules."`
	Endpoint          string   `group:"Inputs" placeholder:"URL" help:"The search service's URL or name. Default: AZURE_SEARCH_ENDPOINT."`
	ClientID          string   `group:"Inputs" placeholder:"ID" help:"The Entra app to sign in as. Default: AZURE_CLIENT_ID."`
	TenantID          string   `group:"Inputs" placeholder:"ID" help:"That app's tenant. Default: AZURE_TENANT_ID."`
	APIKey            string   `group:"Inputs" name:"api-key" placeholder:"KEY" help:"An admin key. Default: AZURE_SEARCH_API_KEY."`
	APIVersion        string   `group:"Inputs" name:"api-version" placeholder:"VERSION" help:"The version of Azure's REST API. Default: one that reports the budget."`
	Indexers          []string `group:"Inputs" sep:"none" placeholder:"NAMES" help:"Names or globs, split on commas, spaces or lines. Required in run."`
	MinRemaining      string   `group:"Inputs" default:"10%" help:"The reserve that ordinary runs must leave, as a share or a duration."`
	Estimate          string   `group:"Inputs" placeholder:"DURATION" help:"The cost of each run, such as 20m. Default: learned from the indexer's history."`
	ExtraRuns         string   `group:"Inputs" default:"0" help:"Runs that the pipeline is about to cause besides those named, as by creating indexers. Each is priced at estimate."`
	DailyCap          string   `group:"Inputs" placeholder:"DURATION" help:"Start nothing past this much runtime in a day. Default: none."`
	Priority          string   `group:"Inputs" default:"normal" help:"urgent may spend the reserve. Through the function, bulk yields to the rest."`
	OnLow             string   `group:"Inputs" default:"fail" help:"When the budget is low: fail, continue, wait, or queue with the function."`
	Reset             toggle   `group:"Inputs" default:"false" help:"Reset before the run. In check it only prices a full pass."`
	WaitForCompletion toggle   `group:"Inputs" default:"true" help:"Follow each run to its end. With false, only until the service accepts it."`
	Settle            string   `group:"Inputs" default:"30s" help:"In run, start nothing until this long after the step began, so that Azure does not process the newest documents twice. 0 turns it off."`
	Timeout           string   `group:"Inputs" default:"3h" help:"The longest that the whole step may take."`
	Apply             toggle   `group:"Inputs" default:"false" help:"In plan, write the schedules."`
	Unschedule        toggle   `group:"Inputs" default:"false" help:"In plan, plan to remove the schedules."`
	Restore           toggle   `group:"Inputs" default:"false" help:"In plan, plan to put back the schedules that are saved in the rules file."`
	Rules             string   `group:"Inputs" placeholder:"FILE" help:"A rules file. The mode rules applies it. In plan, removed schedules are saved in it and restored from it."`
	FunctionURL       string   `group:"Inputs" name:"function-url" placeholder:"URL" help:"Go through this indexgate function, with no Azure credentials. Default: INDEXGATE_URL. With none, check and run go to Azure directly."`
	FunctionToken     string   `group:"Inputs" placeholder:"TOKEN" help:"The function's token. Default: INDEXGATE_TOKEN, or INDEXGATE_READ_TOKEN for commands that only read."`
	IdempotencyKey    string   `group:"Inputs" placeholder:"KEY" help:"Through the function, a reset happens once for each key, however often the job is run. Default: one made from the GitHub run."`

	JSON    bool `name:"json" help:"Print the result alone on standard output, as JSON."`
	Version bool `help:"Print the version."`
	Help    bool `short:"h" help:"Print this help."`

	parsed *kong.Context
}

// toggle is a flag that stands alone for true, or takes a value as the Action's inputs do.
type toggle string

var toggleValues = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

// IsBool implements kong.BoolMapperValue.
func (toggle) IsBool() bool { return true }

// Decode implements kong.MapperValue.
func (t *toggle) Decode(ctx *kong.DecodeContext) error {
	*t = "true"
	next := ctx.Scan.Peek()
	if _, isValue := toggleValues[fold(next.String())]; isValue || next.Type == kong.FlagValueToken {
		*t = toggle(ctx.Scan.Pop().String())
	}
	return nil
}

// Parse reads the arguments, or with none the Action's inputs. It does not judge the values.
func Parse(args []string, r console.Runner, stdout, stderr io.Writer) (*CommandLine, error) {
	line := &CommandLine{}
	options := []kong.Option{
		kong.Name("indexgate"), kong.Description(description), kong.NoDefaultHelp(),
		kong.Writers(stdout, stderr), kong.WithHyphenPrefixedParameters(true),
	}
	if len(args) == 0 {
		options = append(options, kong.Resolvers(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
			if value := r.Input(flag.Name); value != "" && flag.Group != nil {
				return value, nil
			}
			return nil, nil // This is how a resolver says that it has no value.
		})))
	}
	parser, err := kong.New(line, options...)
	if err != nil {
		return line, err
	}
	if line.parsed, err = parser.Parse(args); err != nil {
		line.JSON = slices.Contains(args, "--json")
		return line, result.InputError{Err: fmt.Errorf("%w; see indexgate --help", err)}
	}
	return line, nil
}

// WantsHelp reports whether the user asked for the usage, as a flag or as a command.
func (c *CommandLine) WantsHelp() bool { return c.Help || fold(c.Command) == "help" }

// WantsVersion is WantsHelp for the version.
func (c *CommandLine) WantsVersion() bool { return c.Version || fold(c.Command) == "version" }

// PrintUsage writes the help.
func (c *CommandLine) PrintUsage() error { return c.parsed.PrintUsage(false) }

// Secrets returns every secret that the user may have given, whether or not it will be used.
func (c *CommandLine) Secrets(getenv func(string) string) []string {
	return []string{
		c.APIKey, c.FunctionToken,
		getenv("AZURE_SEARCH_API_KEY"), getenv("AZURE_CLIENT_SECRET"), getenv("INDEXGATE_TOKEN"), getenv("INDEXGATE_READ_TOKEN"),
	}
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
