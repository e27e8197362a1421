// Package jq runs an untrusted jq filter on a JSON reply, within limits on
// time, memory and output.
//
// The language is gojq's, so object keys come out sorted. A filter sees only
// its input: env and $ENV are empty, and input, import, debug and stderr do
// not compile.
//
// gojq can stop between instructions but not inside a built-in function, and
// it does not account for memory. So each run has a meter, which estimates the
// cost of a built-in before letting it start, and counts what the run holds
// whenever it may have reached its allowance.
package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/itchyny/gojq"
)

// Filter is a compiled jq program. It is safe for concurrent use.
type Filter struct {
	query *gojq.Query
}

// Compile checks source and returns it as a filter.
func Compile(source string) (*Filter, error) {
	query, err := parse(source)
	if err == nil {
		_, err = gojq.Compile(query)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid jq filter: %w", err)
	}
	return &Filter{query: query}, nil
}

// Run applies the filter to one JSON value and returns one JSON value, indented
// by two spaces: a single output as itself, and none or several as an array.
// Numbers that the filter does no arithmetic on keep their digits.
//
// A result longer than maxOutput bytes is [ErrTooLarge].
func (f *Filter) Run(ctx context.Context, input []byte, maxOutput int) (result []byte, err error) {
	value, err := decode(input)
	if err != nil {
		return nil, fmt.Errorf("jq filter: the reply is not one JSON value: %w", err)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, MaxTime, tooSlow())
	defer cancel()
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			result, err = nil, fmt.Errorf("jq filter: %w", r.err)
		default:
			result, err = nil, fmt.Errorf("jq filter: internal error: %s", shorten(fmt.Sprint(r)))
		}
	}()

	// Compiling takes microseconds, and gives this run instructions of its
	// own to meter and a regexp cache that ends with it.
	code, err := gojq.Compile(f.query)
	if err != nil {
		return nil, fmt.Errorf("jq filter: %w", err)
	}
	m := newMeter(ctx, value, max(MinMemory, MemoryPerInputByte*len(input)))
	m.weigh(value) // for its checks on depth and digits
	out := output{meter: m, limit: min(maxOutput, m.allowance)}
	for v := range m.run(code) {
		out.add(v)
	}
	return out.finish(), nil
}

func decode(input []byte) (any, error) {
	dec := json.NewDecoder(bytes.NewReader(input))
	dec.UseNumber()
	var value any
	if err := dec.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}
