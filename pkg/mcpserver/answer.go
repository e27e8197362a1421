package mcpserver

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// notHandled starts the SDK's refusal of a method that it does not know.
const notHandled = "JSON RPC not handled"

// An answerWriter finishes what the SDK writes over HTTP: it puts in the held results, and restates
// a refusal in plain text as a JSON-RPC error, which clients can show. It has no Flush on purpose:
// no exchange streams, and an answer that is not flushed goes out with its headers in one write.
type answerWriter struct {
	http.ResponseWriter
	hold    *hold
	request []byte
	refusal int // the status of a refusal whose text is still to come
}

func (w *answerWriter) WriteHeader(status int) {
	if strings.HasPrefix(w.Header().Get("Content-Type"), "text/plain") {
		w.refusal = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *answerWriter) Write(message []byte) (int, error) {
	if w.refusal == 0 {
		return w.hold.deliver(w.ResponseWriter, message)
	}
	status, failure := w.refusal, invalidRequest(strings.TrimSpace(string(message)))
	if strings.HasPrefix(failure.Message, notHandled) {
		// An HTTP error would end some clients' connections, where stdio only answers the call or ignores the notification.
		failure = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found; this server has only tools"}
		if request := gjson.ParseBytes(w.request); request.Get("id").Exists() {
			status = http.StatusOK
		} else if request.IsObject() {
			w.Header().Del("Content-Type")
			w.ResponseWriter.WriteHeader(http.StatusAccepted)
			return len(message), nil
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.ResponseWriter.WriteHeader(status)
	_, err := w.ResponseWriter.Write(ErrorMessage(w.request, failure))
	return len(message), err
}
