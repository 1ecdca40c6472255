// Command searchsim serves a simulated search service on loopback, on the real
// clock, for benchmarks and for trying the binaries by hand. It prints its URL
// and serves until it is interrupted. Its indexers are tenant-0000 and onward.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := serve(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "searchsim:", err)
		os.Exit(1)
	}
}

type options struct {
	port, indexers, history, usedSeconds uint
	quota, latency, runLength, delay     time.Duration
	key                                  string
}

func parse(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("searchsim", flag.ContinueOnError)
	flags.UintVar(&o.port, "port", 0, "port on 127.0.0.1 (default: any free one)")
	flags.UintVar(&o.indexers, "indexers", 3, "number of indexers")
	flags.UintVar(&o.history, "history", 3, "past runs of each indexer, one a day")
	flags.UintVar(&o.usedSeconds, "used", 0, "`seconds` of today's budget already used")
	flags.DurationVar(&o.quota, "quota", 24*time.Hour, "daily quota, or 0 for a tier with none")
	flags.DurationVar(&o.latency, "latency", 0, "delay of each request")
	flags.DurationVar(&o.runLength, "run-length", 2*time.Second, "length of each run")
	flags.DurationVar(&o.delay, "start-delay", time.Second, "delay from a POST until its run begins")
	flags.StringVar(&o.key, "key", "sim-key", "admin key, or empty to let anyone in")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q: see -help", flags.Arg(0))
	}
	if min(o.quota, o.latency, o.runLength, o.delay) < 0 {
		return o, errors.New("-quota, -latency, -run-length and -start-delay cannot be negative")
	}
	return o, nil
}

func (o options) service() *searchsim.Service {
	if o.delay == 0 {
		o.delay = searchsim.Immediately
	}
	sim := searchsim.New(searchsim.Config{
		APIKey: o.key, Quota: o.quota, NoQuota: o.quota == 0, Latency: o.latency, StartDelay: o.delay,
	})
	history := make([]searchsim.Past, o.history)
	for i := range history {
		history[i].Ago = time.Duration(i+1) * 24 * time.Hour
		history[i].Outcome = searchsim.Outcome{Duration: o.runLength, Documents: 10}
	}
	for i := range o.indexers {
		name := fmt.Sprintf("tenant-%04d", i)
		sim.AddIndexer(searchsim.Indexer{Name: name, Overhead: o.runLength})
		sim.SeedHistory(name, history...)
	}
	sim.Spend(time.Duration(o.usedSeconds) * time.Second)
	return sim
}

func serve(ctx context.Context, args []string, stdout io.Writer) error {
	o, err := parse(args)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: o.service(), ReadHeaderTimeout: 10 * time.Second}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.FormatUint(uint64(o.port), 10))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_, _ = fmt.Fprintf(stdout, "http://%s\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
