package jq

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/itchyny/gojq"
)

// This file holds all that the package knows of gojq's unexported parts. gojq
// has no hook around operators or the functions that its built-ins call, so the
// only place to meter them all is the compiled program. Fields and opcodes are
// reached by name: if gojq changes them, a run fails rather than going unmetered.

// native is the form of every function that gojq implements in Go.
type native = func(in any, args []any) any

// field returns the named field of the struct that p points to, made usable.
func field(p reflect.Value, name string) reflect.Value {
	f := p.Elem().FieldByName(name)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

// program is a list of gojq instructions, open for editing.
type program struct {
	list reflect.Value
}

func (p program) at(pc int) (op string, operand any) {
	in := p.list.Index(pc)
	return field(in, "op").Interface().(fmt.Stringer).String(), field(in, "v").Interface()
}

// instruction makes an instruction. An opcode's String panics past the last
// one, which ends the search for a name that gojq no longer has.
func (p program) instruction(op string, operand any) reflect.Value {
	in := reflect.New(p.list.Type().Elem().Elem())
	for code := field(in, "op"); code.Interface().(fmt.Stringer).String() != op; {
		code.SetInt(code.Int() + 1)
	}
	field(in, "v").Set(reflect.ValueOf(&operand).Elem())
	return in
}

// watch makes an instruction that shows see the value on top of the stack.
func (p program) watch(see func(v any)) reflect.Value {
	return p.instruction("call", [3]any{func(v any, _ []any) any { see(v); return v }, 0, "_watch"})
}

// detour runs steps in place of the instruction at pc. They go at the end of
// the program, since inserting them would move the target of every jump.
func (p program) detour(pc int, steps ...reflect.Value) {
	start := p.list.Len()
	p.list.Set(reflect.Append(p.list, append(steps, p.instruction("jump", pc+1))...))
	p.list.Index(pc).Set(p.instruction("jump", start))
}

// instrument makes code report to m each step that can cost more than stepBytes.
func instrument(code *gojq.Code, m *meter) {
	p := program{field(reflect.ValueOf(code), "codes")}
	for pc := range p.list.Len() {
		original := reflect.ValueOf(p.list.Index(pc).Interface())
		switch op, operand := p.at(pc); op {
		case "call":
			if _, isJQ := operand.(int); !isJQ {
				call := operand.([3]any)
				call[0] = m.guard(call[2].(string), call[0].(native))
				field(original, "v").Set(reflect.ValueOf(call))
			}
		case "iter":
			p.detour(pc, p.watch(m.iterate), original)
		case "index":
			if _, isSlice := operand.(map[string]any); isSlice {
				p.detour(pc, p.watch(m.pin), original)
			}
		case "pathend":
			p.detour(pc, original, p.watch(func(path any) { m.reserve(ownBytes(path)) }))
		case "scope":
			if frame := 2 * slotBytes * operand.([3]int)[1]; frame > 2*stepBytes {
				p.detour(pc, p.watch(func(any) { m.reserve(frame) }), original)
			}
		}
	}
	// After an output, gojq resumes at the last instruction and expects this one.
	p.list.Set(reflect.Append(p.list, p.instruction("ret", nil)))
}

// machine is the state of a running gojq program.
type machine struct {
	env   reflect.Value
	forks reflect.Value // the points that it can backtrack to
}

func machineOf(outputs gojq.Iter) machine {
	env := reflect.ValueOf(outputs)
	return machine{env: env, forks: field(env, "forks")}
}

// roots visits the values that the machine holds, and returns the size of the
// stacks that hold them.
func (vm machine) roots(visit func(v any)) int {
	variables := field(vm.env, "values")
	for _, v := range variables.Interface().([]any) {
		visit(v)
	}
	bytes := sliceBytes(variables) + sliceBytes(vm.forks)
	for _, name := range []string{"stack", "paths", "scopes"} {
		stack := field(vm.env, name)
		slots := field(stack, "data")
		bytes += sliceBytes(slots)
		// gojq leaves popped values in place, where they would stay alive.
		top := int(max(field(stack, "index").Int(), field(stack, "limit").Int())) + 1
		slots.Slice(top, slots.Len()).Clear()
		for i := range top {
			visitFields(slots.Index(i), visit)
		}
	}
	return bytes
}

func visitFields(v reflect.Value, visit func(v any)) {
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			visitFields(v.Field(i), visit)
		}
	} else if v.Type() == reflect.TypeFor[any]() {
		visit(*(*any)(v.Addr().UnsafePointer()))
	}
}

func sliceBytes(v reflect.Value) int {
	return v.Cap() * int(v.Type().Elem().Size())
}

// address identifies the storage of an array or object.
type address = unsafe.Pointer

func addressOf(v any) address { return reflect.ValueOf(v).UnsafePointer() }

// copies is the set of arrays and objects that one assignment has copied. gojq
// updates these in place, and keeps them alive until the assignment ends.
type copies map[address]struct{}

// asCopies returns v as a set of copies, or nil if it is something else.
func asCopies(v any) copies {
	r, want := reflect.ValueOf(v), reflect.TypeFor[copies]()
	if r.Kind() != reflect.Map || !r.CanConvert(want) {
		return nil
	}
	return r.Convert(want).Interface().(copies)
}
