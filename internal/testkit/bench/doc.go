// Package bench measures the real binaries against the simulated service on loopback, and fails when
// one misses its target. Its benchmarks carry the build tag "peers": run them with `make bench`.
//
// Programs that are compared take turns, so that a change in the machine's load falls on all alike,
// and each starts with the same bare environment. Times are medians unless their unit says otherwise.
package bench
