package jq

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/itchyny/gojq"
)

// stepBytes is about the most that an ordinary instruction allocates.
const stepBytes = 96

// meter holds one run to its limits. It is also the run's context, because gojq
// asks for Done before every instruction.
type meter struct {
	context.Context
	done      <-chan struct{}
	deadline  time.Time
	vm        machine
	input     any
	allowance int
	credit    int // bytes that may be allocated before the next census

	// What the run keeps alive out of the sight of a census.
	hidden   int
	pinned   []any
	loops    []loop
	copied   map[address]int // by set of copies
	patterns map[[2]string]*pattern
}

// loop is a .[] in progress, for which gojq keeps a list of the elements.
type loop struct {
	over any
	fork int
}

func newMeter(ctx context.Context, input any, allowance int) *meter {
	return &meter{
		Context:   ctx,
		done:      ctx.Done(),
		deadline:  time.Now().Add(MaxTime),
		input:     input,
		allowance: allowance,
		credit:    allowance,
		copied:    map[address]int{},
		patterns:  map[[2]string]*pattern{},
	}
}

// run yields the outputs of code, which it alters, and aborts on an error.
func (m *meter) run(code *gojq.Code) iter.Seq[any] {
	instrument(code, m)
	outputs := code.RunWithContext(m, m.input)
	m.vm = machineOf(outputs)
	return func(yield func(any) bool) {
		for {
			v, ok := outputs.Next()
			if err, failed := v.(error); failed {
				m.poll()
				if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil && halt.ExitCode() == 0 {
					return
				}
				stop(describe(err))
			}
			if !ok || !yield(v) {
				return
			}
		}
	}
}

// Done charges for one instruction.
func (m *meter) Done() <-chan struct{} {
	m.reserve(stepBytes)
	return m.done
}

// poll aborts if the time is up or the caller has gone.
func (m *meter) poll() {
	select {
	case <-m.done:
		stop(context.Cause(m.Context))
	default:
	}
}

// afford aborts unless there is time left for work that cannot be interrupted.
func (m *meter) afford(nanoseconds float64) {
	const negligible = float64(time.Millisecond)
	if nanoseconds > negligible && nanoseconds > float64(time.Until(m.deadline)) {
		stop(tooSlow())
	}
}

// reserve aborts unless there is room for bytes more. Most of what a filter
// allocates is soon garbage, so running out of credit only calls for a census.
func (m *meter) reserve(bytes int) {
	if m.credit -= bytes; m.credit < 0 {
		m.renew(bytes)
	}
}

func (m *meter) renew(bytes int) {
	if bytes > m.allowance {
		stop(tooMuchMemory(m.allowance))
	}
	free := m.allowance - bytes - m.held()
	if free < 0 {
		stop(tooMuchMemory(m.allowance))
	}
	// A run close to its allowance would otherwise do nothing but count.
	m.credit = max(free, m.allowance/4)
}

// hide reserves bytes for the rest of the run.
func (m *meter) hide(bytes int) {
	m.reserve(bytes)
	m.hidden += bytes
}

// pin counts v for the rest of the run, because a part of it is about to be
// taken that keeps the whole alive.
func (m *meter) pin(v any) {
	if s, ok := v.(string); !ok || len(s) >= shortString {
		m.pinned = append(m.pinned, v)
	}
}

// iterate accounts for a .[] over v.
func (m *meter) iterate(v any) {
	if n := width(v); n > 1 {
		m.reserve(n * loopBytes)
		m.dropEndedLoops()
		m.loops = append(m.loops, loop{over: v, fork: m.vm.forks.Len()})
	}
}

func (m *meter) dropEndedLoops() {
	for n := len(m.loops); n > 0 && m.loops[n-1].fork >= m.vm.forks.Len(); n-- {
		m.loops[n-1] = loop{}
		m.loops = m.loops[:n-1]
	}
}
