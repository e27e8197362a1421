//go:build !unix

package command

import "io"

// Polled returns in itself and false: only Unix can poll its standard input.
func Polled(in io.Reader) (_ io.Reader, restore func(), ok bool) { return in, func() {}, false }
