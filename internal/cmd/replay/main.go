// Command replay is the scheduling benchmark: see docs/internals/scheduling.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/testkit/replay"
)

const usage = `usage: replay [flags] [FILE...]

Replays each workload (gzipped JSON) under the baselines and under indexgate, on a virtual clock.
With -seeds, or with no files, it generates the project's own nine kinds.

`

const maxSeeds = 1000

type options struct {
	json        bool
	generate    bool
	first, last uint64 // seeds
	only, chart string
	lag         time.Duration
	files       []string
}

func main() {
	debug.SetGCPercent(400) // a replay makes much garbage and keeps little
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	o, err := parse(args, stderr)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil: // parse has said why
		return 2
	}
	workloads, err := o.workloads()
	status := 2
	if err == nil {
		status, err = 1, o.replay(ctx, workloads, stdout)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "replay:", err)
		return status
	}
	return 0
}

func parse(args []string, stderr io.Writer) (options, error) {
	o := options{first: 1, last: 1}
	flags := flag.NewFlagSet("replay", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		_, _ = io.WriteString(stderr, usage)
		flags.PrintDefaults()
	}
	flags.BoolVar(&o.json, "json", false, "print one line of JSON for each workload and policy")
	flags.Func("seeds", "generate workloads for a seed, or a `range` such as 101-110 (default 1)", o.setSeeds)
	flags.StringVar(&o.only, "only", "", "replay only the workloads with this `name`")
	flags.StringVar(&o.chart, "chart", "", "draw the first workload's third day, gated and ungated, in this SVG `file`")
	flags.DurationVar(&o.lag, "lag", 0, "have the service report to indexgate the budget as it stood this `long` ago")
	err := flags.Parse(args)
	o.files = flags.Args()
	if err == nil && (o.lag < 0 || o.lag > time.Hour) {
		err = errors.New("-lag must be from 0 to 1h")
		_, _ = fmt.Fprintln(stderr, err)
	}
	o.generate = o.generate || len(o.files) == 0
	return o, err
}

func (o *options) setSeeds(text string) error {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	o.generate = true
	var badFirst, badLast error
	o.first, badFirst = strconv.ParseUint(strings.TrimSpace(from), 10, 32)
	o.last, badLast = strconv.ParseUint(strings.TrimSpace(to), 10, 32)
	if badFirst != nil || badLast != nil || o.last < o.first || o.last-o.first >= maxSeeds {
		return fmt.Errorf("give a whole number, or a range of up to %d such as 101-110", maxSeeds)
	}
	return nil
}

// source is a workload, and where it came from.
type source struct {
	replay.Workload
	origin string
}

// workloads reads every file before any is replayed, so that a bad one is refused at once.
func (o options) workloads() (all []source, err error) {
	for _, path := range o.files {
		w, err := replay.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		all = append(all, source{w, path})
	}
	for seed := o.first; o.generate && seed <= o.last; seed++ {
		for _, w := range replay.Generate(seed) {
			all = append(all, source{w, fmt.Sprint("seed ", seed)})
		}
	}
	if all = slices.DeleteFunc(all, func(s source) bool { return o.only != "" && s.Name != o.only }); len(all) == 0 {
		return nil, fmt.Errorf("no workload is named %q", o.only)
	}
	return all, nil
}

func (o options) replay(ctx context.Context, workloads []source, out io.Writer) error {
	var comparisons []replay.Comparison
	for i, w := range workloads {
		c, err := replay.Compare(ctx, w.Workload, o.lag)
		if err != nil {
			return err
		}
		if comparisons = append(comparisons, c); o.json {
			err = writeJSON(out, c)
		} else {
			err = writeTable(out, w, c)
		}
		if err == nil && i == 0 && o.chart != "" {
			err = writeChart(o.chart, w.Workload, c)
		}
		if err != nil {
			return err
		}
	}
	if o.json {
		return nil
	}
	return writeSummary(out, comparisons)
}
