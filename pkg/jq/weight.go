package jq

import (
	"encoding/json"
	"math/big"
)

// weight describes a value as a tree, with each shared part counted as often as
// it occurs, which is how gojq's recursive functions meet it.
type weight struct {
	nodes   int
	members int // of objects
	widest  int // the most members in one object
	text    int // bytes in strings and keys
	digits  int
}

// Nanoseconds that gojq takes to compare each part of a value, rounded up. It
// sorts the keys of an object, and parses a number, every time.
const (
	nodeTime   = 20
	memberTime = 200
	digitTime  = 8
	textTime   = 0.25
)

// time estimates one comparison that reads the whole value.
func (w weight) time() float64 {
	return nodeTime*float64(w.nodes) + memberTime*float64(w.members) +
		digitTime*float64(w.digits) + textTime*float64(w.text)
}

// weigh aborts on a value that is too large or too deep to recurse on.
func (m *meter) weigh(v any) weight {
	var w weight
	m.addWeight(&w, v, 0)
	return w
}

func (m *meter) addWeight(w *weight, v any, depth int) {
	if depth > MaxDepth {
		stop(tooDeep())
	}
	if w.nodes++; w.nodes > m.allowance/slotBytes {
		stop(tooMuchMemory(m.allowance))
	}
	switch v := v.(type) {
	case string:
		w.text += len(v)
	case json.Number, *big.Int:
		digits := ownBytes(v)
		if digits > MaxDigits {
			stop(tooManyDigits())
		}
		w.digits += digits
	case []any:
		for _, element := range v {
			m.addWeight(w, element, depth+1)
		}
	case map[string]any:
		m.poll()
		w.members += len(v)
		w.widest = max(w.widest, len(v))
		for key, member := range v {
			w.text += len(key)
			m.addWeight(w, member, depth+1)
		}
	}
}

// width is the number of elements or members in v.
func width(v any) int {
	switch v := v.(type) {
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	}
	return 0
}

// ownBytes is the cost of copying v without its children; of a number, its digits.
func ownBytes(v any) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case json.Number:
		return len(v)
	case *big.Int:
		return v.BitLen() * 3 / 10
	case []any:
		return slotBytes * len(v)
	case map[string]any:
		bytes := max(objectBytes, entryBytes*len(v))
		for key := range v {
			bytes += len(key) // not copied, but hashed
		}
		return bytes
	}
	return 0
}
