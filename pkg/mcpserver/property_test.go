package mcpserver_test

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// A trial is a test whose failures and cleanups belong to one of rapid's tries.
type trial struct {
	testing.TB
	try *rapid.T
}

func (t trial) Cleanup(f func())                  { t.try.Cleanup(f) }
func (t trial) Errorf(format string, args ...any) { t.try.Errorf(format, args...) }
func (t trial) Fatalf(format string, args ...any) { t.try.Fatalf(format, args...) }
func (t trial) Fatal(args ...any)                 { t.try.Fatal(args...) }

// checkProperty makes the same tries on every run, unless -rapid.seed asks for others.
func checkProperty(t *testing.T, property func(trial)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(try *rapid.T) { property(trial{t, try}) })
}

func pick[T any](t trial, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t.try, label)
}
