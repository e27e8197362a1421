package procs_test

import (
	"runtime"
	"testing"

	"github.com/modernloop/v2-mcp/pkg/procs"
)

func TestGovernor(t *testing.T) {
	const wide = 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(wide))
	for _, tt := range []struct {
		variable string
		alone    int
	}{{"", 1}, {"3", wide}} {
		g := procs.New(func(string) string { return tt.variable })
		for range 2 {
			for range 100 {
				g.Begin()
				g.End()
			}
			g.Begin()
			alone := runtime.GOMAXPROCS(0)
			g.Begin()
			together := runtime.GOMAXPROCS(0)
			g.End()
			g.End()
			if alone != tt.alone || together != wide {
				t.Errorf("GOMAXPROCS=%q: %d CPUs for one exchange and %d for two", tt.variable, alone, together)
			}
		}
	}
}
