package jq

import (
	"errors"
	"time"
)

// Limits on one filter and on one run of it. Runs share nothing, so the memory
// that one takes never counts against another.
const (
	// MaxSourceBytes is the length of the longest filter.
	MaxSourceBytes = 8 << 10
	// MaxSourceNesting is how deep a filter's brackets may nest.
	MaxSourceNesting = 100

	// MaxTime is how long a filter may run once the reply is decoded.
	MaxTime = 2 * time.Second

	// MinMemory is how many bytes a filter may hold at once, on top of the
	// decoded reply, however small that is.
	MinMemory = 64 << 20
	// MemoryPerInputByte raises the allowance for a large reply: an object
	// such as to_entries makes takes many times the bytes of its text.
	MemoryPerInputByte = 24

	// MaxDepth is how deep a value may nest. gojq recurses on values, and Go
	// cannot recover from a stack overflow.
	MaxDepth = 1000
	// MaxDigits is the length of the longest number. Arithmetic on big
	// integers is worse than linear.
	MaxDigits = 1000
	// MaxRegexpBytes is the length of the longest regular expression.
	MaxRegexpBytes = 2 << 10
)

// ErrTooLarge reports a result longer than the maxOutput given to [Filter.Run].
var ErrTooLarge = errors.New("the filter's result is too large")
