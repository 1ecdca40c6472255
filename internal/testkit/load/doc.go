// Package load puts the real binaries under traffic and kills, on loopback. Its tests and benchmarks
// carry the build tag "peers"; `make load` runs the full size.
package load
