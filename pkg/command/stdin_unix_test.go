//go:build unix

package command_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/modernloop/v2-mcp/pkg/command"
)

func printStdin() {
	in, restore, polled := command.Polled(os.Stdin)
	text, err := io.ReadAll(in)
	restore()
	fmt.Printf("%q %v %v", text, polled, err)
}

func TestPolled(t *testing.T) {
	socket := func() (ends [2]int, err error) { return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) }
	pipe := func() (ends [2]int, err error) {
		err = syscall.Pipe(ends[:])
		return ends, err
	}
	file := func(path string) func() ([2]int, error) {
		return func() (ends [2]int, err error) {
			if ends[1], err = syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT, 0o600); err == nil {
				ends[0], err = syscall.Open(path, syscall.O_RDONLY, 0)
			}
			return ends, err
		}
	}
	for _, tt := range []struct {
		name                    string
		open                    func() ([2]int, error) // the ends to read and to write
		nonblocking, alsoStderr bool
		want                    string
	}{
		{name: "pipe", open: pipe, want: `"hello" true <nil>`},
		{name: "pipe that is non-blocking already", open: pipe, nonblocking: true, want: `"hello" true <nil>`},
		{name: "socket", open: socket, want: `"hello" true <nil>`},
		{name: "socket that is an output too", open: socket, alsoStderr: true, want: `"hello" false <nil>`},
		{name: "file", open: file(filepath.Join(t.TempDir(), "input")), want: `"hello" false <nil>`},
		{name: "character device, as a terminal is", open: file(os.DevNull), want: `"" false <nil>`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			ends, err := tt.open()
			must(t, err)
			_, err = syscall.Write(ends[1], []byte("hello"))
			must(t, err)
			must(t, syscall.Close(ends[1]))
			must(t, syscall.SetNonblock(ends[0], tt.nonblocking))
			in := os.NewFile(uintptr(ends[0]), "stdin")
			defer func() { must(t, in.Close()) }()

			reader := child(t, "printStdin")
			reader.Stdin = in
			if tt.alsoStderr {
				reader.Stderr = in
			}
			if got, err := reader.Output(); err != nil || string(got) != tt.want {
				t.Errorf("got %s, %v; want %s", got, err, tt.want)
			}
			if flags, err := unix.FcntlInt(uintptr(ends[0]), unix.F_GETFL, 0); err != nil || (flags&unix.O_NONBLOCK != 0) != tt.nonblocking {
				t.Errorf("the next reader finds the flags %#x, %v; want them as they were", flags, err)
			}
		})
	}
}

func TestPolledLeavesOtherReadersAlone(t *testing.T) {
	given := strings.NewReader("")
	in, restore, polled := command.Polled(given)
	defer restore()
	if in != given || polled {
		t.Errorf("got %T, %v; want the reader itself", in, polled)
	}
}
