package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// ServeStdio serves one session on a pair of streams. When in ends or ctx is done,
// it answers the calls that are under way and then returns nil.
func (s *Server) ServeStdio(ctx context.Context, view View, in io.Reader, out io.Writer) error {
	writer := &lineWriter{out: out}
	transport := &drainingTransport{stop: ctx, open: map[jsonrpc.ID]bool{}, inner: &mcp.IOTransport{
		Reader: io.NopCloser(&lineReader{in: bufio.NewReaderSize(in, 64<<10), refusals: writer}),
		Writer: writer,
	}}
	transport.answered = sync.NewCond(&transport.mu)
	return s.sdk.Run(context.WithValue(context.WithoutCancel(ctx), viewKey{}, view), transport)
}

// A lineReader passes on the lines that the SDK can take, and answers the others itself.
// The SDK would end the session at the first.
type lineReader struct {
	in       *bufio.Reader
	refusals io.Writer
	pending  []byte
}

func (r *lineReader) Read(p []byte) (int, error) {
	for len(r.pending) == 0 {
		line, err := r.readLine()
		if len(line) == 0 && err != nil {
			return 0, err
		}
		if len(line) == 0 {
			continue
		}
		if code, fault := check(line); fault == nil {
			r.pending = append(line, '\n')
		} else if _, err := r.refusals.Write(ErrorMessage(line, code, fault.Error())); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// readLine keeps no more of a line than it takes to see that it is too long.
func (r *lineReader) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = r.in.ReadSlice('\n'); len(line) <= MaxMessage {
			line = append(line, piece...)
		}
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err
}

func check(line []byte) (code int, err error) {
	messages, err := Screen(line)
	switch {
	case err != nil:
		return jsonrpc.CodeInvalidRequest, err
	case !gjson.ValidBytes(line):
		return jsonrpc.CodeParseError, errors.New("the line is not JSON; send one JSON-RPC message on each line")
	case len(messages) == 0:
		return jsonrpc.CodeInvalidRequest, errors.New("the batch is empty")
	}
	ids := map[jsonrpc.ID]bool{}
	for _, each := range messages {
		message, err := jsonrpc.DecodeMessage([]byte(each.Raw))
		if err != nil {
			return jsonrpc.CodeInvalidRequest, errors.New(`the line is not a JSON-RPC message, which needs "jsonrpc":"2.0" and a method`)
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			if ids[request.ID] {
				return jsonrpc.CodeInvalidRequest, errors.New("the batch uses one id twice")
			}
			ids[request.ID] = true
		}
	}
	return 0, nil
}

// A lineWriter keeps our lines and the SDK's apart.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lineWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(line)
}

func (*lineWriter) Close() error { return nil }

// A drainingTransport holds back the end of input until every call has its answer.
// The SDK would cancel them, and a client that pipes in its requests would get nothing.
type drainingTransport struct {
	mcp.Connection
	inner mcp.Transport
	stop  context.Context

	mu       sync.Mutex
	answered *sync.Cond
	open     map[jsonrpc.ID]bool
	broken   bool // No answer can be written any more.
}

func (t *drainingTransport) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.inner.Connect(ctx)
	return t, err
}

func (t *drainingTransport) Read(context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(t.stop)
	t.mu.Lock()
	defer t.mu.Unlock()
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		t.open[request.ID] = true
	}
	for err != nil && len(t.open) > 0 && !t.broken {
		t.answered.Wait()
	}
	if err != nil && t.stop.Err() != nil {
		err = io.EOF
	}
	return message, err
}

func (t *drainingTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	err := t.Connection.Write(ctx, message)
	t.mu.Lock()
	defer t.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(t.open, response.ID)
	}
	t.broken = t.broken || err != nil
	t.answered.Broadcast()
	return err
}
