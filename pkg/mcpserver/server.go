// Package mcpserver serves a selection of a catalog as MCP tools.
//
// One SDK server speaks the protocol for every connection. What a connection may see travels in
// the context of its requests, so no state is kept for any choice of options.
package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/procs"
	"github.com/modernloop/v2-mcp/pkg/schema"
	"github.com/modernloop/v2-mcp/pkg/search"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

const (
	// DefaultMaxResult is the longest event that the official Go client reads, less room for the message around a result.
	DefaultMaxResult = 16<<20 - 64<<10
	// listLifetime is how long a client may keep a tool list, which changes only with a deployment.
	listLifetime = 5 * time.Minute
)

// Options configures a [Server]. Catalog and Upstream are required.
type Options struct {
	Catalog  *catalog.Catalog
	Upstream *upstream.Client
	// ReadOnly hides and refuses writes, whatever a connection asks for.
	ReadOnly bool
	// MaxResult is the most bytes of results in one exchange, counted as Lambda does: encoded twice.
	// The default is [DefaultMaxResult].
	MaxResult int
	// Log gets a line for each exchange. If nil, nothing is logged.
	Log *telemetry.Logger
	// Procs is told of each exchange. It may be nil.
	Procs *procs.Governor
	// Version is what the server says of itself. The default is "dev".
	Version string
}

// A Server serves one catalog to any number of connections.
type Server struct {
	catalog   *catalog.Catalog
	upstream  *upstream.Client
	readOnly  bool
	maxResult int
	log       *telemetry.Logger
	procs     *procs.Governor

	sdk       *mcp.Server
	http      http.Handler
	tools     []tool // by the index of their operation
	index     func() *search.Index
	filtering chan struct{} // a slot for each jq filter that may run at once

	detoursByMethod sync.Map // of []detour
}

// New returns a server. It does no work for any tool yet.
func New(options Options) *Server {
	s := &Server{
		catalog: options.Catalog, upstream: options.Upstream, readOnly: options.ReadOnly, log: options.Log, procs: options.Procs,
		maxResult: cmp.Or(options.MaxResult, DefaultMaxResult),
		tools:     make([]tool, len(options.Catalog.Operations())),
		filtering: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	s.index = sync.OnceValue(s.buildIndex)
	s.sdk = mcp.NewServer(&mcp.Implementation{Name: "v2-mcp", Version: cmp.Or(options.Version, "dev")}, &mcp.ServerOptions{
		// With listChanged, subscriptions/listen would hold a Lambda invocation open until its deadline.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = cacheable() },
	})
	s.sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			return s.receive(ctx, method, request, next)
		}
	})
	s.http = s.newHTTPHandler()
	for _, skip := range s.catalog.Unread() {
		s.reportSkip(skip)
	}
	return s
}

// cacheable keeps shared caches from serving what was answered behind a key.
func cacheable() mcp.Cacheable {
	return mcp.Cacheable{CacheScope: "private", TTLMs: int(listLifetime.Milliseconds())}
}

// Log returns the server's logger, which may be nil.
func (s *Server) Log() *telemetry.Logger { return s.log }

func (s *Server) reportSkip(skip catalog.Skip) {
	s.log.Warn("skipped", slog.String("operation", skip.Route), slog.String("reason", skip.Reason))
}

// An exchange is one HTTP request, or one message on stdio.
type exchange struct {
	view   View
	record *telemetry.Record
	// caller is the HTTP request's context, which the SDK does not pass on. It is nil on stdio.
	caller context.Context
	trace  http.Header
	hold   *hold
	batch  bool
	spent  atomic.Int64 // of the result limit, which a batch shares
}

// A session is what the exchanges on stdio share.
type session struct {
	view View
	hold hold
}

type (
	exchangeKey struct{}
	sessionKey  struct{}
)

func (s *Server) receive(ctx context.Context, method string, request mcp.Request, next mcp.MethodHandler) (result mcp.Result, err error) {
	x, ok := ctx.Value(exchangeKey{}).(*exchange)
	if !ok {
		shared := ctx.Value(sessionKey{}).(*session)
		x = &exchange{view: shared.view, hold: &shared.hold, record: telemetry.NewRecord("")}
		defer s.log.Write(x.record)
		s.procs.Begin()
		defer s.procs.End()
	}
	x.record.AddMethod(method)
	defer func() {
		// The SDK runs handlers on goroutines of its own, where a panic would end the process.
		if cause := recover(); cause != nil {
			s.log.Warn("panic", slog.String("stack", string(debug.Stack())))
			x.record.AddCall(telemetry.Call{Code: apierror.Internal, Fault: true})
			result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "The server failed; its log says where. If this was a write, it may have been applied."}
		}
	}()
	switch request := request.(type) {
	case *mcp.ListToolsRequest:
		return s.listTools(x, request)
	case *mcp.CallToolRequest:
		return s.callTool(ctx, x, request)
	}
	result, err = next(ctx, method, request)
	if err != nil {
		return nil, err
	}
	switch greeting := result.(type) {
	case *mcp.InitializeResult:
		greeting.Instructions = s.instructions(x.view)
	case *mcp.DiscoverResult:
		greeting.Instructions = s.instructions(x.view)
	}
	return result, nil
}

// instructions stay under the 250 characters that Codex shows, and may repeat for every tool.
func (s *Server) instructions(view View) string {
	text := fmt.Sprintf("Tools for %s.", schema.Shorten(cmp.Or(s.catalog.Title(), "an HTTP API"), 60))
	if view.search {
		text += " Find one with search_tools, read it with describe_tool, then call it."
	}
	if view.jq {
		text += " Pass _jq to get only the fields you need."
	}
	if !view.selection.Write {
		text += " This connection only reads."
	}
	return text
}

func invalidParams(message string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
}
