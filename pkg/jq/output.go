package jq

import (
	"fmt"
	"maps"
	"slices"

	"github.com/itchyny/gojq"
)

// output gathers a filter's outputs as one indented JSON value. It writes as it
// goes, so that an endless or exponentially shared result stops at the limit.
type output struct {
	meter *meter
	limit int
	text  []byte
	count int
	first any
}

func (o *output) add(v any) {
	o.count++
	if o.count == 1 {
		o.first = v
		o.value(v, 0)
		return
	}
	if o.count == 2 {
		// The first output turns out to be an element, one level in.
		o.text = o.text[:0]
		o.line("[", 1)
		o.value(o.first, 1)
	}
	o.line(",", 1)
	o.value(v, 1)
}

func (o *output) finish() []byte {
	switch {
	case o.count == 0:
		o.write("[]")
	case o.count > 1:
		o.write("\n]")
	}
	return o.text
}

func (o *output) value(v any, depth int) {
	if depth > MaxDepth {
		stop(tooDeep())
	}
	if width(v) == 0 {
		o.leaf(v)
		return
	}
	o.meter.poll()
	switch v := v.(type) {
	case []any:
		before := "["
		for _, element := range v {
			o.line(before, depth+1)
			o.value(element, depth+1)
			before = ","
		}
		o.line("", depth)
		o.write("]")
	case map[string]any:
		before := "{"
		for _, key := range slices.Sorted(maps.Keys(v)) {
			o.line(before, depth+1)
			o.leaf(key)
			o.write(": ")
			o.value(v[key], depth+1)
			before = ","
		}
		o.line("", depth)
		o.write("}")
	}
}

func (o *output) leaf(v any) {
	if s, ok := v.(string); ok {
		o.need(len(s))
	}
	text, err := gojq.Marshal(v)
	if err != nil {
		stop(err)
	}
	o.need(len(text))
	o.text = append(o.text, text...)
}

// line ends the current line with last and indents the next.
func (o *output) line(last string, depth int) {
	o.write(last)
	o.write("\n")
	for range depth {
		o.write("  ")
	}
}

func (o *output) write(s string) {
	o.need(len(s))
	o.text = append(o.text, s...)
}

func (o *output) need(n int) {
	if len(o.text)+n > o.limit {
		stop(fmt.Errorf("%w: over %d bytes; select fewer items or fields", ErrTooLarge, o.limit))
	}
}
