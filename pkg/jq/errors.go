package jq

import (
	"errors"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
)

// abort is the panic that ends a run. An error would not do, since the filter
// could catch it with try.
type abort struct{ err error }

func stop(err error) { panic(abort{err}) }

func tooSlow() error {
	return fmt.Errorf("it needs more than the time limit of %v; do less work in it", MaxTime)
}

func tooMuchMemory(allowance int) error {
	return fmt.Errorf("it needs more than the memory limit of %d MB; build smaller values", allowance>>20)
}

func tooDeep() error {
	return fmt.Errorf("a value is nested more than %d levels deep", MaxDepth)
}

func tooManyDigits() error {
	return fmt.Errorf("a number has more than %d digits", MaxDigits)
}

// describe words an error that the filter raised. The value given to error or
// halt_error can be of any size, and gojq's own message encodes all of it.
func describe(err error) error {
	var raised gojq.ValueError
	if !errors.As(err, &raised) {
		return errors.New(shorten(err.Error()))
	}
	if text, ok := raised.Value().(string); ok {
		return errors.New("error: " + shorten(text))
	}
	return errors.New("error: " + gojq.Preview(raised.Value()))
}

func shorten(message string) string {
	const longest = 500
	if len(message) <= longest {
		return message
	}
	return strings.ToValidUTF8(message[:longest], "") + "…"
}
