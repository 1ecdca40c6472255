// Package queue is the front of the function: it submits, cancels and describes triggers.
//
// A trigger is stored before it is answered. Package trigger has its states, package state what is
// stored, and package dispatch the work of starting and following its run.
package queue
