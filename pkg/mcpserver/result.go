package mcpserver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/jsonshape"
	"github.com/modernloop/v2-mcp/pkg/mediatype"
	"github.com/modernloop/v2-mcp/pkg/schema"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

// maxErrorText is how much of an error page is passed on.
const maxErrorText = 4000

// A Result is what a call gives, in the form of the protocol's CallToolResult.
type Result struct {
	Content []Content `json:"content"`
	IsError bool      `json:"isError,omitempty"`
}

// Content is an item of text, an image or other bytes.
type Content struct {
	Type     string    `json:"type"`
	Text     Text      `json:"text,omitempty"`
	Data     []byte    `json:"data,omitempty"`
	MIMEType string    `json:"mimeType,omitempty"`
	Resource *Resource `json:"resource,omitempty"`
}

// A Resource holds bytes that are no image.
type Resource struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType"`
	Blob     []byte `json:"blob"`
}

// Text is encoded as a string, without being copied into one.
type Text []byte

// MarshalText implements [encoding.TextMarshaler].
func (t Text) MarshalText() ([]byte, error) { return t, nil }

func textResult(text []byte) *Result { return &Result{Content: []Content{{Type: "text", Text: text}}} }

func errorResult(text []byte) *Result {
	result := textResult(text)
	result.IsError = true
	return result
}

// present turns a reply into a result.
func (s *Server) present(op *catalog.Operation, reply *upstream.Reply) (*Result, error) {
	failed, content := reply.Status/100 != 2, bytes.TrimSpace(reply.Body)
	empty := len(reply.Body) == 0 || reply.Kind != mediatype.Bytes && len(content) == 0
	structured := len(content) > 0 && (content[0] == '{' || content[0] == '[')
	// APIs often mislabel their errors, and an envelope must arrive intact whatever its label.
	if !empty && (reply.Kind == mediatype.JSON || structured && reply.Status >= 400) {
		text, err := indent(reply.Body, s.maxResult)
		switch {
		case err == nil && failed && reply.Status/100 != 3:
			return errorResult(text), nil
		case err == nil && !failed:
			return textResult(text), nil
		case errors.Is(err, errIndentedTooLarge):
			return nil, upstream.TooLarge(s.maxResult)
		case errors.Is(err, io.ErrUnexpectedEOF) && !failed && structured:
			// Without a length or chunks, HTTP itself cannot tell that a reply was cut off.
			return nil, apierror.New(apierror.UpstreamError, "The API's JSON reply stops before its end.")
		}
	}
	switch {
	case failed:
		return errorResult(statusError(op, reply).JSON()), nil
	case empty:
		return textResult(emptyReply(reply)), nil
	case reply.Kind != mediatype.Bytes:
		return textResult(reply.Body), nil
	case strings.HasPrefix(reply.MediaType, "image/"):
		return &Result{Content: []Content{{Type: "image", Data: reply.Body, MIMEType: reply.MediaType}}}, nil
	default:
		resource := &Resource{URI: "v2-mcp://reply/" + op.Name, MIMEType: reply.MediaType, Blob: reply.Body}
		return &Result{Content: []Content{{Type: "resource", Resource: resource}}}, nil
	}
}

var errIndentedTooLarge = errors.New("too large once indented")

// indent changes only the white space of JSON, so order, digits and escapes stay the API's.
func indent(text []byte, limit int) ([]byte, error) {
	size := jsonshape.Of(text).Indented
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	if size > limit {
		if _, err := jsontext.NewDecoder(bytes.NewBuffer(text), lenient...).ReadValue(); err != nil {
			return nil, err
		}
		return nil, errIndentedTooLarge
	}
	// The encoder writes into a bytes.Buffer in place, ends with a line break, and then grows the buffer unless a quarter is spare.
	out := bytes.NewBuffer(make([]byte, 0, size+size/4+2))
	err := jsontext.NewEncoder(out, append(lenient, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))...).WriteValue(text)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func emptyReply(reply *upstream.Reply) []byte {
	out := fmt.Appendf(nil, "{\n  \"status\": %d", reply.Status)
	if reply.Location != "" {
		out, _ = jsontext.AppendQuote(append(out, ",\n  \"location\": "...), reply.Location) // Bytes that are not UTF-8 are replaced.
	}
	return append(out, "\n}"...)
}

// statusError puts a failure that came without JSON into our envelope.
func statusError(op *catalog.Operation, reply *upstream.Reply) *apierror.Error {
	failure := apierror.New(apierror.UpstreamError, "%s.", strings.TrimSpace(fmt.Sprintf("The API answered %d %s", reply.Status, http.StatusText(reply.Status))))
	failure.Status = reply.Status
	failure.RetryAfterSeconds, _ = strconv.Atoi(reply.RetryAfter)
	if reply.Status/100 == 3 && reply.Location != "" {
		failure.Message += fmt.Sprintf(" Its redirect to %s was not followed, because it would change the method, leave the API's origin or never end.",
			schema.Shorten(reply.Location, maxErrorText))
	}
	if op.Write && (reply.Status >= 500 || reply.Status == http.StatusFound || reply.Status == http.StatusSeeOther) {
		failure.Message += upstream.WriteUncertain
	}
	if text := bytes.TrimSpace(reply.Body); len(text) > 0 && reply.Kind != mediatype.Bytes {
		failure.Message += " It said: " + schema.Shorten(string(text[:min(len(text), maxErrorText+1)]), maxErrorText)
	}
	return failure
}
