// Package traffic learns how triggers come and what their runs cost: for one indexer in its Profile, and for
// the whole service in its History. Package policy decides by what is learned here. It does no I/O and reads no clock.
//
// Lengths of time in a float64 are seconds.
package traffic

import (
	"math"
	"time"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
	// memorySpan is how long the past takes to fade to about a third. A week has every kind of day in it.
	memorySpan = 7 * day
)

// fade is the share of a figure that is kept from one moment to another.
func fade(from, to time.Time) float64 { return math.Exp(-between(from, to) / memorySpan) }

// between is the time from one moment to another, and zero if a clock has put them out of order.
func between(from, to time.Time) float64 { return float64(max(0, to.Unix()-from.Unix())) }

// rounded keeps a stored figure short.
func rounded(x float64) float64 { return math.Round(x*100) / 100 }
