// Package lambdahttp runs an [http.Handler] on the events of a function URL or API Gateway,
// in version 1.0 or 2.0. Whatever the event or the handler does, the caller gets an HTTP reply.
package lambdahttp

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/awslabs/aws-lambda-go-api-proxy/core"

	"github.com/modernloop/v2-mcp/pkg/apierror"
)

const (
	// MaxReply is Lambda's limit on a reply, once it is encoded as the event's answer.
	MaxReply = 6 << 20
	// MaxResult is the part of that which is left for content, after headers and the messages around it.
	MaxResult = MaxReply - 128<<10

	// gatewayTime is how long API Gateway waits: 29 s for a REST API, 30 s for an HTTP API.
	gatewayTime = 29 * time.Second
	// margin is kept before either deadline, to encode and deliver an answer.
	margin = 500 * time.Millisecond
)

// A Function is a lambda.Handler.
type Function struct{ handler http.Handler }

// New returns the function that serves handler. A request's context ends shortly before Lambda
// or API Gateway would cut in, so that the handler can still answer.
func New(handler http.Handler) *Function { return &Function{handler} }

// RequestID returns the id that Lambda gave to the invocation.
func RequestID(ctx context.Context) string {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		return invocation.AwsRequestID
	}
	return ""
}

// Invoke serves one event. It never fails: a Lambda error would reach the client as a bare 502.
func (f *Function) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil || e.method() == "" {
		return refusal(http.StatusBadRequest, apierror.New(apierror.BadRequest,
			"The event is not an HTTP request. Call the function through its URL or API Gateway.")), nil
	}
	ctx, cancel := withDeadline(ctx, &e)
	defer cancel()
	request, err := e.request(ctx)
	if err != nil {
		return refusal(http.StatusBadRequest, apierror.New(apierror.BadRequest, "The request's method or body cannot be decoded.")), nil
	}
	reply := f.serve(request)
	if len(reply) > MaxReply {
		return refusal(http.StatusBadGateway, apierror.New(apierror.ResponseTooLarge,
			"The reply is larger than Lambda's limit of 6 MiB. Ask for less. If this was a write, it was carried out.")), nil
	}
	return reply, nil
}

func withDeadline(ctx context.Context, e *event) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !e.fromFunctionURL() {
		// The gateway's clock started before ours, by as much as a cold start. Its timestamp is trusted only that far.
		start := time.Now()
		if waited := start.Sub(e.received()); waited > 0 && waited < 15*time.Second {
			start = start.Add(-waited)
		}
		if cut := start.Add(gatewayTime); !limited || cut.Before(deadline) {
			deadline, limited = cut, true
		}
	}
	if !limited {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-margin))
}

func (f *Function) serve(request *http.Request) (reply []byte) {
	defer func() {
		if recover() != nil { // The value may hold anything, a key included, so only the stack is logged.
			slog.Error("panic", "stack", string(debug.Stack()))
			reply = refusal(http.StatusInternalServerError, apierror.New(apierror.Internal,
				"The function failed; its log says where. If this was a write, it may have been applied."))
		}
	}()
	w := newWriter()
	f.handler.ServeHTTP(w, request)
	return encode(w)
}

func newWriter() *core.ProxyResponseWriterV2 {
	w := core.NewProxyResponseWriterV2()
	w.WriteHeader(http.StatusOK) // Without a status, the adapter fails for a handler that writes nothing.
	return w
}

func refusal(status int, failure *apierror.Error) []byte {
	w := newWriter()
	failure.Write(w, status)
	return encode(w)
}

// answer is what both versions take. It has no cookies, which we never set and version 1.0 would refuse.
type answer struct {
	StatusCode      int               `json:"statusCode"`
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	IsBase64Encoded bool              `json:"isBase64Encoded"`
}

func encode(w *core.ProxyResponseWriterV2) []byte {
	w.Header().Del("Connection")     // The connection is the gateway's.
	reply, _ := w.GetProxyResponse() // It fails only without a status.
	a := answer{StatusCode: reply.StatusCode, Headers: reply.Headers, Body: reply.Body, IsBase64Encoded: reply.IsBase64Encoded}
	out := bytes.NewBuffer(make([]byte, 0, len(a.Body)+len(a.Body)/4+512))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(a) // Strings and numbers always encode.
	return out.Bytes()
}

// Misconfigured returns a function that answers every request with why the real one could not
// start. Exiting instead would show callers a bare 502.
func Misconfigured(cause error) *Function {
	return New(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		slog.Error("misconfigured", "requestId", RequestID(r.Context()), "cause", cause)
		apierror.New(apierror.ServerMisconfigured,
			"The function could not start: %v. Its operator must correct that and deploy again.", cause).Write(w, http.StatusInternalServerError)
	}))
}
