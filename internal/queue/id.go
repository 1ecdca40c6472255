package queue

import (
	"strconv"
	"strings"

	"indexgate/internal/names"
	"indexgate/internal/store"
)

// sequence names a trigger within its record: its number and its lane, as one integer.
type sequence uint64

func sequenceOf(id laneID, n uint64) sequence { return sequence(n*uint64(laneCount) + uint64(id)) }

func (s sequence) lane() laneID { return laneID(s % sequence(laneCount)) }

func (s sequence) number() uint64 { return uint64(s / sequence(laneCount)) }

// triggerID is a trigger's public name. The epoch is the record's, so that an id never comes to mean
// another trigger if the record is made anew.
type triggerID struct {
	indexer, epoch string
	sequence       sequence
}

func (id triggerID) String() string {
	return id.indexer + "." + id.epoch + "." + strconv.FormatUint(uint64(id.sequence), 10)
}

func parseID(text string) (triggerID, error) {
	last := strings.LastIndexByte(text, '.')
	middle := last - store.TokenLength - 1
	if middle < 0 {
		return triggerID{}, ErrUnknownTrigger
	}
	n, err := strconv.ParseUint(text[last+1:], 10, 64)
	id := triggerID{text[:middle], text[middle+1 : last], sequence(n)}
	if err != nil || !names.IsName(id.indexer) || id.String() != text {
		return triggerID{}, ErrUnknownTrigger
	}
	return id, nil
}
