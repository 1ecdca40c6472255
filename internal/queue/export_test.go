package queue

import (
	"encoding/json"

	"indexgate/internal/store"
)

// Rewrite returns an item's data as this release would write it back after opening it.
func Rewrite(item store.Item) ([]byte, error) {
	switch item.Key {
	case "service":
		return rewrite[service](item.Data)
	case "routes":
		return rewrite[routeList](item.Data)
	}
	return rewrite[record](item.Data)
}

func rewrite[T any](data []byte) ([]byte, error) {
	var doc T
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	return json.Marshal(doc)
}
