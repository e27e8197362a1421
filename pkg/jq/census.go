package jq

import (
	"encoding/json"
	"math"
	"math/big"
	"unsafe"
)

// Sizes of Go's representation of JSON values.
const (
	slotBytes   = 16  // an array element, or any other interface value
	entryBytes  = 64  // an object member, with the map's spare room
	objectBytes = 336 // a map, which starts with room for eight members
	loopBytes   = 48  // an element in gojq's list for a .[]
	visitBytes  = 40  // an array or object in the census's own table

	// A string shorter than this is cheaper to count twice than to remember.
	shortString = 64
)

// census adds up the memory behind values, counting shared storage once.
type census struct {
	meter  *meter
	bytes  int
	limit  int
	seen   map[uintptr]int // how much of the storage at an address is counted
	copied map[address]int
}

// held returns the memory that the run keeps alive, apart from its input.
func (m *meter) held() int {
	c := census{meter: m, limit: math.MaxInt, seen: map[uintptr]int{}, copied: map[address]int{}}
	visit := func(v any) { c.add(v, 0) }
	visit(m.input)
	c.bytes, c.limit = m.hidden+slotBytes*cap(m.pinned), m.allowance

	stacks := m.vm.roots(visit)
	c.bytes += 3 * stacks // a stack that grows leaves its old copies to the collector
	for _, v := range m.pinned {
		visit(v)
	}
	m.dropEndedLoops()
	for _, l := range m.loops {
		c.bytes += loopBytes * (width(l.over) + 1)
		visit(l.over)
	}
	m.copied = c.copied
	return c.bytes
}

func (c *census) add(v any, depth int) {
	if depth > MaxDepth {
		stop(tooDeep())
	}
	if c.bytes > c.limit {
		return
	}
	switch v := v.(type) {
	case nil, bool:
	case int, float64:
		c.bytes += 8
	case json.Number, *big.Int:
		c.bytes += slotBytes + ownBytes(v)
	case string:
		c.bytes += slotBytes
		c.text(v)
	case []any:
		// Slices of one array differ in where they start but share its end.
		end := uintptr(unsafe.Pointer(unsafe.SliceData(v))) + uintptr(cap(v))*slotBytes
		fresh := v[:c.uncounted(end-1, cap(v))]
		c.bytes += 24 + slotBytes*len(fresh)
		if depth == 0 && cap(v) > len(v) {
			c.bytes += 2 * slotBytes * len(fresh) // it may be growing, as a stack does
		}
		for _, element := range fresh {
			c.add(element, depth+1)
		}
	case map[string]any:
		if c.uncounted(uintptr(addressOf(v)), 1) > 0 {
			c.bytes += max(objectBytes, entryBytes*len(v))
			for key, member := range v {
				c.text(key)
				c.add(member, depth+1)
			}
		}
	default:
		if set := asCopies(v); set != nil && c.uncounted(uintptr(addressOf(set)), 1) > 0 {
			c.copied[addressOf(set)] = c.meter.copied[addressOf(set)]
			c.bytes += c.copied[addressOf(set)]
		}
	}
}

func (c *census) text(s string) {
	if len(s) < shortString {
		c.bytes += len(s)
	} else {
		c.bytes += c.uncounted(uintptr(unsafe.Pointer(unsafe.StringData(s))), len(s))
	}
}

// uncounted returns how many of the n units stored at an address are new.
func (c *census) uncounted(at uintptr, n int) int {
	counted := c.seen[at]
	if n <= counted {
		return 0
	}
	c.meter.poll()
	c.seen[at] = n
	c.bytes += visitBytes
	return n - counted
}
