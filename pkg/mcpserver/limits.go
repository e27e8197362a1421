package mcpserver

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/modernloop/v2-mcp/pkg/jsonshape"
)

// The limits on what a client sends at once, on every way in.
const (
	// MaxMessage leaves room for a 3 MiB file as base64, and is under Lambda's 6 MB.
	MaxMessage = 4 << 20
	MaxNesting = 128
	MaxBatch   = 32
	// maxID bounds a request's id, which the answer repeats.
	maxID = 1 << 10
)

// Screen checks a message or a batch against the limits before it is decoded,
// and returns the messages in it.
func Screen(body []byte) ([]gjson.Result, error) {
	if len(body) > MaxMessage {
		return nil, fmt.Errorf("the request is larger than the limit of %d MiB; send less in one call", MaxMessage>>20)
	}
	if jsonshape.Of(body).Depth > MaxNesting {
		return nil, fmt.Errorf("the request's JSON is nested deeper than the limit of %d levels", MaxNesting)
	}
	messages := []gjson.Result{gjson.ParseBytes(body)}
	if batch := messages[0]; batch.IsArray() {
		messages = nil
		for _, message := range batch.ForEach {
			if messages = append(messages, message); len(messages) > MaxBatch {
				return nil, fmt.Errorf("the batch is longer than the limit of %d messages; send it in parts", MaxBatch)
			}
		}
	}
	for _, message := range messages {
		if len(message.Get("id").Raw) > maxID {
			return nil, fmt.Errorf("the request's id is longer than the limit of %d bytes", maxID)
		}
	}
	return messages, nil
}

// ErrorMessage returns a JSON-RPC error for a request that the SDK never saw. The id is that of
// request, where it has a usable one.
func ErrorMessage(request []byte, code int, text string) []byte {
	id := gjson.GetBytes(request, "id")
	if id.Type != gjson.Number && id.Type != gjson.String || len(id.Raw) > maxID || !gjson.Valid(id.Raw) {
		id.Raw = "null"
	}
	out := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":`, id.Raw, code)
	out, _ = jsontext.AppendQuote(out, text) // Bytes that are not UTF-8 are replaced.
	return append(out, "}}\n"...)
}
