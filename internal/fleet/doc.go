// Package fleet describes a service's indexers at one moment: their definitions, their recent runs and
// what they cost on a schedule. It does no I/O and reads no clock. The package gate takes the snapshot,
// and report and plan work from it.
package fleet
