// Package trigger keeps one indexer's triggers as a state machine. It does no I/O and reads no clock.
//
//	           Take                  End
//	waiting ----------> running ------------> succeeded or failed
//	   ^  |              |  |
//	   +--|-- Release ---+  |
//	      +-----------------+----- Cancel --> cancelled
//
// Triggers that ask for the same thing share a lane, and a lane is served in order. Three counters
// therefore give the state of any number of triggers, and a thousand of them take no more room than one.
package trigger
