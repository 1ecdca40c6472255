package soak

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

var (
	seeds = flag.Uint64("seeds", 300, "how many seeds TestSeeds plays")
	first = flag.Uint64("first", 1, "the first of them")
	story = flag.Bool("story", false, "print all that happened in each")
	until = flag.String("until", "", "stop at the first seed whose breach has these words")
)

func playSeed(t *testing.T, seed uint64) (w *world) {
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, seed)
		w.play()
	})
	return w
}

func TestSeeds(t *testing.T) {
	var found atomic.Bool
	var mu sync.Mutex
	sum := totals{}
	t.Cleanup(func() {
		for _, heading := range slices.Sorted(maps.Keys(sum)) {
			fmt.Printf("%9d %s\n", sum[heading], heading)
		}
	})
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if found.Load() {
				t.Skip("another seed has the breach")
			}
			w := playSeed(t, seed)
			mu.Lock()
			for heading, n := range w.totals {
				sum[heading] += n
			}
			mu.Unlock()
			if *story {
				fmt.Printf("%+v\n%s", w.config, &w.story)
			}
			if breaches := strings.Join(w.breaches, "\n"); breaches != "" {
				found.CompareAndSwap(false, *until != "" && strings.Contains(breaches, *until))
				t.Errorf("%s\nreplay: go test ./internal/testkit/soak -run TestSeeds -first=%d -seeds=1 -story", breaches, seed)
			}
		})
	}
}

func TestASeedReplaysExactlyAndMeetsEveryFault(t *testing.T) {
	faults := map[string]int{}
	for seed := range uint64(10) {
		once, again := playSeed(t, seed), playSeed(t, seed)
		if once.story.String() != again.story.String() {
			t.Fatalf("seed %d played differently the second time:\n%.2000s", seed, cmp.Diff(once.story.String(), again.story.String()))
		}
		for heading, n := range once.totals {
			if strings.HasPrefix(heading, "fault: ") {
				faults[heading] += n
			}
		}
	}
	if len(faults) != 11 {
		t.Errorf("of the 11 kinds of fault, only these struck: %v", faults)
	}
}
