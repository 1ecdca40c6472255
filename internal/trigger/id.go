package trigger

import (
	"strconv"
	"strings"

	"indexgate/internal/names"
)

// Number names a trigger within its set. It holds the trigger's lane and its position there.
type Number uint64

func numberOf(id laneID, position uint64) Number {
	return Number(position*uint64(laneCount) + uint64(id))
}

func (n Number) lane() laneID { return laneID(n % Number(laneCount)) }

func (n Number) position() uint64 { return uint64(n / Number(laneCount)) }

// epochLength is the length of an ID's Epoch.
const epochLength = 8

// ID is a trigger's public name. The epoch is random for each indexer's record, so that an id never
// comes to mean another trigger if the record is made anew.
type ID struct {
	Indexer, Epoch string
	Number         Number
}

func (id ID) String() string {
	return id.Indexer + "." + id.Epoch + "." + strconv.FormatUint(uint64(id.Number), 10)
}

// ParseID reads what ID.String wrote. Anything else is ErrUnknown.
func ParseID(text string) (ID, error) {
	last := strings.LastIndexByte(text, '.')
	middle := last - epochLength - 1
	if middle < 0 {
		return ID{}, ErrUnknown
	}
	n, err := strconv.ParseUint(text[last+1:], 10, 64)
	id := ID{text[:middle], text[middle+1 : last], Number(n)}
	if err != nil || !names.IsName(id.Indexer) || id.String() != text {
		return ID{}, ErrUnknown
	}
	return id, nil
}
