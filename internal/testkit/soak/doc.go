// Package soak holds the tests that prove the promises on the whole system.
//
// TestSeeds runs the real handler, dispatchers and core, as several instances on one store, against the
// simulated service. Time is virtual, and all chance comes from the seed, so a failure replays exactly:
//
//	go test ./internal/testkit/soak -run TestSeeds -first=SEED -seeds=1 -story
//
// It prints how many triggers, actions and faults there were, and how often each stated limit of the
// promises excused something. With the build tag "peers", TestEachBrokenPromiseIsCaught shows that the
// checks can fail.
package soak
