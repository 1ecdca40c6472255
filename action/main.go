// Indexgate is the GitHub Action and the command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	_ "golang.org/x/crypto/x509roots/fallback" // A container job often has no CA certificates.
	"golang.org/x/term"

	"indexgate/internal/cli"
)

// version is set by a release, with -ldflags "-X main.version=...".
var version = "dev"

func main() {
	// The signals stay caught until the exit: a runner sends a second one while the outputs are being written.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	os.Exit(cli.Main(ctx, cli.System{
		Version: version, Args: os.Args[1:], Getenv: os.Getenv, Environ: os.Environ(),
		Stdout: os.Stdout, Stderr: os.Stderr, Terminal: term.IsTerminal(int(os.Stderr.Fd())),
	}))
}
