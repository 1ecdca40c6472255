package table

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"

	"indexgate/internal/store"
)

const (
	partition = "queue"
	// A property holds 64 KiB, so an item's data is spread over Data0, Data1 and so on.
	dataProperty  = "Data"
	propertyBytes = 64 << 10
)

// rowKey is hexadecimal, because a row's key may not hold a slash. That keeps the order of keys.
func rowKey(key string) string { return hex.EncodeToString([]byte(key)) }

func encode(item store.Item) []byte {
	// Key is only for a person who looks at the table.
	properties := map[string]string{"PartitionKey": partition, "RowKey": rowKey(item.Key), "Key": item.Key}
	for i, part := range slices.Collect(slices.Chunk(item.Data, propertyBytes)) {
		name := dataProperty + strconv.Itoa(i)
		properties[name], properties[name+"@odata.type"] = base64.StdEncoding.EncodeToString(part), "Edm.Binary"
	}
	entity, _ := json.Marshal(properties) // Strings always encode.
	return entity
}

// decode hands on a damaged entity with its version and no data, so that it can be reported and
// deleted. A row whose key we could not have written is no item at all.
func decode(entity []byte) (item store.Item, ours bool) {
	var properties map[string]string
	_ = json.Unmarshal(entity, &properties) // A property of another type leaves the others readable.
	key, err := hex.DecodeString(properties["RowKey"])
	if err != nil || rowKey(string(key)) != properties["RowKey"] {
		return store.Item{}, false
	}
	item = store.Item{Key: string(key), Version: properties["odata.etag"]}
	for i := 0; ; i++ {
		part, present := properties[dataProperty+strconv.Itoa(i)]
		if !present {
			return item, true
		}
		if item.Data, err = base64.StdEncoding.AppendDecode(item.Data, []byte(part)); err != nil {
			item.Data = nil
			return item, true
		}
	}
}
