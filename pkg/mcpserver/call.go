package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

// firstTypedRevision is the first revision of the protocol in which a result states its type.
const firstTypedRevision = "2026-07-28"

// callResult is the protocol's CallToolResult with a ticket for its content.
type callResult struct {
	mcp.ResultBase
	Content    json.RawMessage `json:"content"`
	IsError    bool            `json:"isError,omitempty"`
	ResultType string          `json:"resultType,omitempty"`
}

// A call is one use of a tool.
type call struct {
	*exchange
	trace  http.Header
	logged telemetry.Call
}

func (s *Server) callTool(ctx context.Context, x *exchange, request *mcp.CallToolRequest) (mcp.Result, error) {
	if x.caller != nil {
		ctx = x.caller
	}
	c := &call{exchange: x, trace: traceFromMeta(x.trace, request.Params.Meta)}
	result, err := s.call(ctx, c, request.Params.Name, request.Params.Arguments)
	if err != nil {
		return nil, invalidParams(string(s.upstream.Redact([]byte(err.Error()))))
	}
	answer := &callResult{IsError: result.IsError, Content: x.hold.keep(arrayOf(result.Content, writeContent))}
	if request.ProtocolVersion() >= firstTypedRevision {
		answer.ResultType = "complete"
	}
	return answer, nil
}

// Call calls a tool as a connection with the view would. Its error says why the view has no such tool.
func (s *Server) Call(ctx context.Context, view View, name string, arguments json.RawMessage) (*Result, error) {
	return s.call(ctx, &call{exchange: &exchange{view: view, record: telemetry.NewRecord("")}}, name, arguments)
}

func (s *Server) call(ctx context.Context, c *call, name string, encoded json.RawMessage) (*Result, error) {
	defer func() { c.record.AddCall(c.logged) }()
	run, err := s.route(c, name)
	if err != nil {
		c.logged.Code = apierror.ToolUnavailable
		return nil, err
	}
	var result *Result
	arguments, err := upstream.ParseArguments(string(encoded))
	if err == nil {
		result, err = run(ctx, c, arguments)
	}
	if err == nil {
		return result, nil
	}
	failure := apierror.From(err, apierror.Internal)
	c.logged.Code = failure.Code
	switch failure.Code {
	case apierror.Internal, apierror.RequestTimeout, apierror.ServerMisconfigured, apierror.UpstreamError, apierror.UpstreamUnreachable:
		c.logged.Fault = true
	}
	return errorResult(s.upstream.Redact(failure.JSON())), nil
}

// A runner is the code behind a tool. Its errors become tool errors.
type runner func(context.Context, *call, upstream.Arguments) (*Result, error)

func (s *Server) route(c *call, name string) (runner, error) {
	if c.view.search {
		return s.routeMeta(c, name)
	}
	op, err := s.find(c, name)
	return func(ctx context.Context, c *call, arguments upstream.Arguments) (*Result, error) {
		return s.invoke(ctx, c, op, arguments)
	}, err
}

// find is the one gate between a name and an operation.
func (s *Server) find(c *call, name string) (*catalog.Operation, error) {
	if op := s.catalog.Operation(name); op != nil {
		c.logged.Tool, c.logged.Write = op.Name, op.Write
		if op.Write && s.readOnly {
			return nil, fmt.Errorf("the tool %s writes, and the operator has turned writes off for this server, so write=true has no effect", name)
		}
	}
	return c.view.selection.Find(name)
}

// Preview returns the request that a call would send, without its credential.
func (s *Server) Preview(view View, name string, encoded json.RawMessage) (*http.Request, error) {
	c := &call{exchange: &exchange{view: view}}
	op, err := s.find(c, name)
	if err != nil {
		return nil, err
	}
	arguments, err := upstream.ParseArguments(string(encoded))
	if err != nil {
		return nil, err
	}
	request, _, err := s.prepare(c, op, arguments)
	if err != nil {
		return nil, err
	}
	return s.upstream.Preview(request), nil
}

// prepare does all that can fail before anything is sent.
func (s *Server) prepare(c *call, op *catalog.Operation, arguments upstream.Arguments) (*upstream.Request, *filter, error) {
	f, err := takeFilter(c.view, s.definition(op).filter, arguments)
	if err != nil {
		return nil, nil, err
	}
	request, err := s.upstream.Build(op, arguments)
	if err != nil {
		return nil, nil, err
	}
	return request, f, s.refuseDetour(op, request)
}

func (s *Server) invoke(ctx context.Context, c *call, op *catalog.Operation, arguments upstream.Arguments) (*Result, error) {
	request, f, err := s.prepare(c, op, arguments)
	if err != nil {
		return nil, err
	}
	reply, err := s.send(ctx, c, op, request)
	if err != nil {
		return nil, err
	}
	var result *Result
	if f.suits(reply) {
		result, err = s.applyFilter(ctx, f, reply.Body)
	} else {
		result, err = s.present(op, reply)
	}
	if err == nil && !result.IsError && reply.NextPage != "" {
		result.Content = append(result.Content, Content{Type: "text",
			Text: fmt.Appendf(nil, "There is a next page. Call again with the arguments in this address: %s", reply.NextPage)})
	}
	if err == nil && !s.spendOn(c.exchange, result) {
		err = upstream.TooLarge(s.maxResult)
	}
	if err == nil {
		return result, nil
	}
	failure := apierror.From(err, apierror.Internal)
	switch failure.Status = reply.Status; {
	case op.Write && reply.Status/100 == 2:
		failure.Message += upstream.WriteSucceeded
	case op.Write && reply.Status >= 500:
		failure.Message += upstream.WriteUncertain
	case failure.Code == apierror.UpstreamError:
		failure.Message += " Try again later."
	}
	return nil, failure
}

func (s *Server) send(ctx context.Context, c *call, op *catalog.Operation, request *upstream.Request) (*upstream.Reply, error) {
	// A write that has begun is seen through even if its caller leaves, so that it is never half sent.
	if op.Write && ctx.Err() == nil {
		deadline, limited := ctx.Deadline()
		if ctx = context.WithoutCancel(ctx); limited {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline)
			defer cancel()
		}
	}
	start := time.Now()
	reply, err := s.upstream.Send(ctx, request, c.trace)
	c.logged.BrokerTime = time.Since(start)
	if err == nil {
		// A 401 is about our credential, not the caller's.
		c.logged.BrokerStatus, c.logged.Fault = reply.Status, reply.Status >= 500 || reply.Status == http.StatusUnauthorized
	}
	return reply, err
}
