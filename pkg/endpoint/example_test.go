package endpoint_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/endpoint"
	"github.com/modernloop/v2-mcp/pkg/mcpserver"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

// A program mounts the handler with its own document.
func Example() {
	const document = `{openapi: 3.1.0, paths: {/greeting: {get: {operationId: greet}}}}`
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer api.Close()

	tools, err := catalog.Parse([]byte(document))
	if err != nil {
		log.Panic(err)
	}
	client, err := upstream.New(upstream.Options{BaseURL: api.URL, Token: auth.Static("token-for-the-api")})
	if err != nil {
		log.Panic(err)
	}
	server := mcpserver.New(mcpserver.Options{Catalog: tools, Upstream: client})
	mux := http.NewServeMux()
	mux.Handle(endpoint.Path, endpoint.New(endpoint.Options{Server: server, Key: auth.Static("key-for-clients")}))

	// An MCP client calls the tool.
	request := httptest.NewRequest(http.MethodPost, endpoint.Path,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"greet"}}`))
	request.Header.Set("Authorization", "Bearer key-for-clients")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, request)
	fmt.Print(answer.Body)
	// Output:
	// event: message
	// data: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"hello"}]}}
}
