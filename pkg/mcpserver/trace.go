package mcpserver

import (
	"maps"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"
)

// maxTraceValue is the length that W3C Trace Context asks to be passed on.
const maxTraceValue = 512

// traceFromHeader picks the only inbound headers that go on to the API.
func traceFromHeader(inbound http.Header) (trace http.Header) {
	for _, name := range []string{"Traceparent", "Tracestate", "X-Amzn-Trace-Id"} {
		trace = withTrace(trace, name, strings.Join(inbound[name], ","))
	}
	return trace
}

// traceFromMeta adds the trace context that a message carries itself, as on stdio.
func traceFromMeta(trace http.Header, meta mcp.Meta) http.Header {
	for _, name := range []string{"traceparent", "tracestate"} {
		value, _ := meta[name].(string)
		trace = withTrace(trace, name, value)
	}
	return trace
}

func withTrace(trace http.Header, name, value string) http.Header {
	if value == "" || len(value) > maxTraceValue || !httpguts.ValidHeaderFieldValue(value) {
		return trace
	}
	more := http.Header{}
	maps.Copy(more, trace)
	more.Set(name, value)
	return more
}
