// Package procs runs the process on one CPU for as long as its exchanges come one at a time.
//
// An exchange passes through several goroutines. With a CPU idle, each handover wakes a thread
// there, and those wake-ups cost a lone caller about a quarter of a small call's time.
package procs

import (
	"runtime"
	"sync"
)

// patience is how many lone exchanges come before narrowing. A change briefly stops the world.
const patience = 8

// A Governor sets GOMAXPROCS, so a process has at most one. A nil Governor does nothing.
type Governor struct {
	wide int

	mu     sync.Mutex
	active int
	lone   int // exchanges that have begun since two last overlapped
}

// New returns a governor, or nil if the user has set GOMAXPROCS.
func New(getenv func(string) string) *Governor {
	if getenv("GOMAXPROCS") != "" {
		return nil
	}
	return &Governor{wide: runtime.GOMAXPROCS(0)}
}

// Begin notes the start of an exchange, and [Governor.End] its end.
func (g *Governor) Begin() {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.active++; g.active > 1 {
		if g.lone >= patience {
			runtime.GOMAXPROCS(g.wide)
		}
		g.lone = 0
	} else if g.lone++; g.lone == patience {
		runtime.GOMAXPROCS(1)
	}
}

// End notes the end of an exchange.
func (g *Governor) End() {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.active--
	}
}
