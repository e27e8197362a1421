package mcpserver

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
)

// ticketStart begins the JSON string that stands for a held value. No client ever sees one, so none can forge one.
var ticketStart = []byte(`"held-` + rand.Text())

// writers gather a message into few writes.
var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 128<<10) }}

// A hold keeps the bulk of results while the SDK builds the messages around them. The SDK checks
// and copies a result at every level of a message, which for a tool list or a large reply takes
// most of the time and memory. So it gets a ticket, which is exchanged as the message goes out.
type hold struct {
	last   atomic.Uint64
	values sync.Map // of bulk, by ticket
}

// keep returns the ticket to put in a result in place of value.
func (h *hold) keep(value bulk) json.RawMessage {
	ticket := append(strconv.AppendUint(bytes.Clone(ticketStart), h.last.Add(1), 10), '"')
	h.values.Store(string(ticket), value)
	return ticket
}

// deliver writes a whole message of the SDK's with each ticket's value in its place, and forgets those values.
func (h *hold) deliver(to io.Writer, message []byte) (int, error) {
	if !bytes.Contains(message, ticketStart) {
		return to.Write(message)
	}
	out := writers.Get().(*bufio.Writer)
	out.Reset(to)
	defer func() {
		out.Reset(nil)
		writers.Put(out)
	}()
	for rest := message; ; { // Flush returns the error of any earlier write.
		start := bytes.Index(rest, ticketStart)
		if start < 0 {
			_, _ = out.Write(rest)
			return len(message), out.Flush()
		}
		end := start + bytes.IndexByte(rest[start+1:], '"') + 2
		_, _ = out.Write(rest[:start])
		value, _ := h.values.LoadAndDelete(string(rest[start:end]))
		if err := value.(bulk)(out); err != nil {
			return 0, err
		}
		rest = rest[end:]
	}
}
