package jq_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/modernloop/v2-mcp/pkg/jq"
)

// Each of these would take minutes or gigabytes if it were let run. Which limit
// it meets first can depend on the machine, so any limit will do.
func TestRunawayFiltersStop(t *testing.T) {
	const (
		shared = `reduce range(60) as $i (0; [., .]) | `
		deep   = `reduce range(5000) as $i (0; [.]) | `
		long   = `("x" * 1e7) as $s | `
		wide   = `("x" * 1e5 | explode) as $a | `
	)
	for _, filter := range []string{
		`repeat(1)`, `[range(1e9)]`, `[repeat({a: .})]`, `"x" * 2e9`, `try ("x" * 2e9) catch 1`,
		`def f: f + f; f`, `def f: [f]; f`, `def f: try f catch f; f`,
		`def f: ` + strings.Repeat(". as $a | ", 700) + `[f]; f`,
		`"x" | last(recurse(. + .))`, `[1] | last(recurse(. + .))`, `"x" | last(recurse("\(.)\(.)"))`,
		`"\"" | last(recurse(tojson))`, `{a: [1]} | last(recurse(.a += .a))`,
		`.[1e8] = 1`, `.[1e8] |= 1`, `setpath([1e8]; 1)`, `pick(.[1e8])`, `fromstream([[1e8], 1])`,
		`setpath([range(1e5) | "a"]; 1)`, `[path(recurse(.a; true))]`,
		shared + `.`, shared + `tojson`, shared + `flatten`, shared + `. == .`, shared + `sort`,
		shared + `unique_by(.)`, shared + `IN(.)`, shared + `INDEX(.)`, shared + `contains(.)`, shared + `. - .`,
		shared + `.[.]`, shared + `getpath([.])`, shared + `delpaths(.)`, shared + `@html`, shared + `max`,
		`reduce range(60) as $i ({}; {a: ., b: .}) | . * .`,
		deep + `.`, deep + `tojson`, deep + `flatten`, deep + `. < .`, `last(recurse([.]))`,
		long + `[range(1e3) | $s] | add`, long + `[range(1e3)] | join($s)`, long + `[range(1e3) | $s] | @csv`,
		long + `$s | explode`, long + `$s / ""`, long + `$s | indices("x")`, long + `$s[:1e3] | gsub(""; $s)`,
		long + `[range(1e3) | $s + "y" | .[:1]]`, long + `[range(1e3) | $s + "y" | ltrimstr($s)]`,
		long + `def g: [$s + "y", 1, 2]; def f: g[] | numbers | f; f`,
		long + `[{($s): 1} | limit(1e5; repeat(.))] | add`,
		wide + `def f: $a[] | f; f`, wide + `[$a[:1e3][] | $a] | transpose`, wide + `$a - ($a | map(-.))`,
		wide + `$a | indices($a[:5e4])`, wide + `[repeat($a + [1] | .[-1:])]`, wide + `repeat(.a, .a[0]) = $a`,
		wide + `[$a[:1e3][] | $a] | del(.[][0])`, wide + `[$a[:1e3][] | $a] | .[][0] = 1`,
		`"[" + "{}," * 3e6 + "0]" | fromjson`, `0 | strftime("%1024Y" * 1e6)`,
		`"a" * 1e6 | [match(""; "g")]`, `"a" * 1e6 | test("a" * 1e6)`, `"a" | test("a{1000}" * 250)`,
		`3 | last(recurse(. * .))`, `"9" * 1e7 | tonumber`, `"9" * 1e6 | fromjson + 1`, `jn(1e15; 1e16)`,
		// These two can only be stopped by the clock.
		`last(repeat(1))`, `"a" * 2e5 | gsub("a.*b|a"; "")`,
	} {
		t.Run(filter[max(0, len(filter)-50):], func(t *testing.T) {
			_, err := run(t, filter, `null`, 1<<20)
			if !isLimit(err) {
				t.Errorf("%s: got %v, want a limit", filter, err)
			}
		})
	}
}

func isLimit(err error) bool {
	for _, limit := range []string{"time limit", "memory limit", "levels deep", "digits", "is longer than"} {
		if err != nil && strings.Contains(err.Error(), limit) {
			return true
		}
	}
	return errors.Is(err, jq.ErrTooLarge)
}

func TestRaisedErrorsAreShort(t *testing.T) {
	for _, filter := range []string{
		`error("x" * 1e6)`,
		`reduce range(60) as $i (0; [., .]) | (try .) | error`,
		`reduce range(60) as $i (0; [., .]) | halt_error`,
	} {
		if _, err := run(t, filter, `0`, roomy); err == nil || len(err.Error()) > 1000 {
			t.Errorf("%s: got %.100v, want a short error", filter, err)
		}
	}
}

func TestOutputLimitIsExact(t *testing.T) {
	for _, filter := range []string{`.`, `.[]`, `empty`, `"\u0000"`} {
		const input = `[{"a":[1]},"b"]`
		whole, _ := run(t, filter, input, roomy)
		if got, err := run(t, filter, input, len(whole)); err != nil || got != whole {
			t.Errorf("%s at the limit: got %q, %v", filter, got, err)
		}
		if _, err := run(t, filter, input, len(whole)-1); !errors.Is(err, jq.ErrTooLarge) {
			t.Errorf("%s past the limit: got %v", filter, err)
		}
	}
}

func TestCancel(t *testing.T) {
	f, err := jq.Compile(`last(repeat(1))`)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Run(ctx, []byte(`0`), roomy); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestOrdinaryFiltersFit(t *testing.T) {
	input := reply(200 << 10)
	for _, filter := range ordinaryFilters() {
		if _, err := run(t, filter, input, roomy); err != nil {
			t.Errorf("%s: %v", filter, err)
		}
	}
}

func ordinaryFilters() []string {
	return []string{
		`.`, `sort_by(.title)`, `unique`, `max_by(.score)`, `tojson | fromjson`, `[paths]`, `[.. | strings]`,
		`map(with_entries(select(.key != "body")))`, `del(.[].body, .[].user.id)`, `.[].user |= .login`,
		`walk(if type == "string" then .[:20] end)`, `INDEX(.id)`, `reduce .[] as $x ([]; . + [$x])`,
		`map(.labels) | flatten`, `map(.body) | join("\n") | split("\n")`, `map(select(.body | test("bug"; "i")))`,
		`.[:100] | map(.body) | add | gsub("\\s+"; " ")`, `map([.id, .title] | @csv)`, `map(.id) - [1, 2]`,
		`map(select(.labels | contains([{name: "p1"}])))`,
	}
}

func TestRunsDoNotShareMemory(t *testing.T) {
	f, err := jq.Compile(`("x" * 4e7) as $s | reduce range(5) as $i (0; . + ("y" * 1e7 | utf8bytelength))`)
	if err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			if _, err := f.Run(t.Context(), []byte(`0`), roomy); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

// The costs in cost.go come from reading gojq, and a built-in that they do not
// name runs unmetered.
func TestCostsMatchGojqVersion(t *testing.T) {
	const reviewed = "github.com/itchyny/gojq v0.12.21"
	module, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(module), reviewed) {
		t.Errorf("gojq is no longer %s: check cost.go and machine.go against its func.go and execute.go", reviewed)
	}
}
