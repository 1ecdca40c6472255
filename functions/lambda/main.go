// Command lambda is the function on AWS Lambda. One binary serves the Function URL, the scheduled
// events and the wake queue of template.yaml, and keeps the queue in DynamoDB.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/aws/aws-lambda-go/lambda"

	"indexgate/internal/clock"
	"indexgate/internal/function"
	"indexgate/internal/store/dynamo"
)

// heapPercent of the function's memory is Go's. The rest holds the binary and Lambda's own process.
const heapPercent = 60

// version is set by the release build.
var version = "dev"

func main() {
	if len(os.Args) > 1 && os.Args[1] == "--version" {
		fmt.Println("indexgate", version)
		return
	}
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil)).With("version", version)
	if megabytes, err := strconv.ParseInt(os.Getenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE"), 10, 64); err == nil {
		debug.SetMemoryLimit(megabytes << 20 * heapPercent / 100)
	}
	h, err := start(context.Background(), platform{getenv: os.Getenv, environ: os.Environ(), clock: clock.Real{}, log: log, metrics: os.Stdout})
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(h)
}

// start refuses bad settings. It asks nothing of DynamoDB or Azure, and reads only the secrets.
func start(ctx context.Context, p platform) (*handler, error) {
	if err := function.CheckEnvironment(p.environ); err != nil {
		return nil, err
	}
	table := p.setting("INDEXGATE_TABLE")
	if table == "" {
		return nil, errors.New("INDEXGATE_TABLE is not set: give the name of the DynamoDB table")
	}
	h := newHandler(p, dynamo.New(p.awsConfig("DYNAMODB"), table))
	// Secrets Manager may come back, and until then callers get a 503 that they will repeat.
	if _, err := h.loader.current(ctx); err != nil && !errors.Is(err, errNoSecrets) {
		return nil, err
	}
	return h, nil
}
