// Package soak holds the tests that prove the promises on the whole system.
//
// TestSeeds runs the real handler, dispatchers and core, as several instances on one store, against the
// simulated service. Time is virtual, and all chance comes from the seed, so a failure replays exactly:
//
//	go test ./internal/testkit/soak -run TestSeeds -first=SEED -seeds=1 -story
//
// With the build tag "peers", TestEachBrokenPromiseIsCaught shows that those checks can fail, and the
// load tests put the real binaries under traffic and kills.
package soak
