package jq

import (
	"math"

	"github.com/itchyny/gojq"
)

// admitIndex charges for v[key], which is a search or a slice for some keys.
func (m *meter) admitIndex(v, key any) {
	switch key.(type) {
	case []any:
		m.admitPairs(v, key)
	case map[string]any:
		m.pin(v)
	}
}

func (m *meter) admitRead(v, path any) {
	keys, time := keysOf(path), 0.0
	for i, key := range keys {
		m.admitIndex(v, key)
		if _, isSearch := key.([]any); isSearch && i < len(keys)-1 {
			// What follows works on the positions found, at most one an element.
			time += nodeTime * float64(width(v)) * float64(m.weigh(path).nodes)
		}
		if text, ok := v.(string); ok {
			time += float64(len(text))
		}
		time += textTime * float64(ownBytes(key))
		v = child(v, key)
	}
	m.afford(time)
}

// admitWrite charges for setting path in v to value. An assignment to many
// paths passes the copies that it has made so far.
func (m *meter) admitWrite(v, path, value any, made copies) {
	keys, bytes := keysOf(path), 0
	for _, key := range keys {
		if _, isSlice := key.(map[string]any); isSlice {
			bytes += copyBytes(v) + ownBytes(value)
		} else if !made.has(v) {
			bytes += copyBytes(v)
		}
		if _, isName := key.(string); isName {
			bytes += entryBytes + ownBytes(key)
		} else if i, ok := gojq.ToInt(key); ok && i >= width(v) {
			bytes += slotBytes * (min(i, m.allowance) - width(v) + 2) // padded with nulls
		}
		v = child(v, key)
	}
	m.reserve(bytes)
	if made != nil {
		if len(made) == 0 {
			delete(m.copied, addressOf(made))
		}
		m.copied[addressOf(made)] += bytes
	}
}

func (m *meter) admitDelete(root, paths any) {
	m.admitSort(paths)
	bytes := 0
	var previous []any
	for _, path := range elements(paths) {
		// What lies on the part shared with the previous path is copied already.
		v, keys, shared := root, keysOf(path), len(previous) > 0
		for i, key := range keys {
			if _, isSlice := key.(map[string]any); isSlice || !shared {
				shared = false
				if bytes += copyBytes(v); bytes > m.allowance {
					stop(tooMuchMemory(m.allowance))
				}
			}
			shared = shared && i+1 < len(previous) && gojq.Compare(key, previous[i]) == 0
			v = child(v, key)
		}
		previous = keys
	}
	m.reserve(bytes)
	if n := width(paths); n > objectBytes/entryBytes {
		m.hide(n * entryBytes) // a map keeps the room of its deleted members
	}
}

func keysOf(path any) []any {
	keys, _ := path.([]any)
	if len(keys) > MaxDepth {
		stop(tooDeep())
	}
	return keys
}

func (c copies) has(v any) bool {
	if width(v) == 0 {
		return false
	}
	_, ok := c[addressOf(v)]
	return ok
}

// copyBytes is the size of the copy that gojq makes of v in order to change it.
func copyBytes(v any) int {
	switch v := v.(type) {
	case nil:
		return objectBytes
	case []any:
		return slotBytes * cap(v)
	}
	return ownBytes(v)
}

// child returns v[key], or nil where there is none. A string stands for its parts.
func child(v, key any) any {
	switch v := v.(type) {
	case string:
		return v
	case map[string]any:
		if name, ok := key.(string); ok {
			return v[name]
		}
	case []any:
		if bounds, ok := key.(map[string]any); ok {
			start := position(bounds["start"], math.Floor, 0, len(v))
			end := max(start, position(bounds["end"], math.Ceil, len(v), len(v)))
			return v[start:end:end]
		}
		if i := position(key, math.Trunc, len(v), len(v)); i < len(v) {
			return v[i]
		}
	}
	return nil
}

// position resolves an index, which may count from the end, to one in [0, length].
func position(index any, round func(float64) float64, otherwise, length int) int {
	f, ok := gojq.ToFloat64(index)
	if !ok || math.IsNaN(f) {
		return otherwise
	}
	if f = round(f); f < 0 {
		f += float64(length)
	}
	return int(min(max(f, 0), float64(length)))
}
