package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
)

// Packed is a value that is stored compressed, because it could otherwise exceed a database's item size limit.
type Packed[T any] struct{ Value T }

// MarshalJSON implements json.Marshaler.
func (p Packed[T]) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(w).Encode(p.Value), w.Close()); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Packed[T]) UnmarshalJSON(data []byte) error {
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(r).Decode(&p.Value)
}
