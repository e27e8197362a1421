//go:build unix

package command

import (
	"io"
	"os"
	"syscall"
	"time"
)

// Polled returns a reader of in that waits without holding a thread, which would delay every
// goroutine that was ready to run there, and a function that undoes the change. It reports false,
// and returns in itself, unless in is the process's stdin and a pipe or socket of its own.
func Polled(in io.Reader) (_ io.Reader, restore func(), ok bool) {
	restore = func() {}
	info, err := os.Stdin.Stat()
	if in != os.Stdin || err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return in, restore, false
	}
	if os.Stdin.SetReadDeadline(time.Time{}) == nil { // Only a polled file has deadlines.
		return in, restore, true
	}
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		// One socket for both ways would make our writes non-blocking too.
		if other, err := output.Stat(); err != nil || os.SameFile(info, other) {
			return in, restore, false
		}
	}
	if syscall.SetNonblock(syscall.Stdin, true) != nil {
		return in, restore, false
	}
	polled := os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
	return polled, func() {
		_ = syscall.SetNonblock(syscall.Stdin, false) // for whoever reads the pipe next, if anyone does
		_ = polled.Close()
	}, true
}
