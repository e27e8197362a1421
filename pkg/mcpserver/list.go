package mcpserver

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/modernloop/v2-mcp/pkg/schema"
)

// toolList is the SDK's result with a ticket for its tools.
type toolList struct {
	*mcp.ListToolsResult
	Tools json.RawMessage `json:"tools"`
}

// listTools gives the whole list where it fits, since some clients never ask for a second page.
func (s *Server) listTools(x *exchange, request *mcp.ListToolsRequest) (mcp.Result, error) {
	list := &toolList{ListToolsResult: &mcp.ListToolsResult{Cacheable: cacheable()}}
	var tools []*definition
	operations := s.catalog.Operations()
	if request.Params != nil && request.Params.Cursor != "" {
		start, err := strconv.Atoi(request.Params.Cursor)
		if err != nil || start < 0 || start >= len(operations) || x.view.search {
			return nil, invalidParams("The cursor is not one that this server gave. List again without it.")
		}
		operations = operations[start:]
	}
	if x.view.search {
		for _, meta := range metaTools(x.view) {
			tools = append(tools, new(define(meta.traits)))
		}
		operations = nil
	}
	for _, op := range operations {
		if !x.view.selection.Has(op) {
			continue
		}
		d := s.definition(op)
		if d.json == nil {
			continue
		}
		size := d.cost + 1
		if x.view.jq {
			size += schema.Spare
		}
		if !s.spend(x, size) {
			if len(tools) == 0 {
				return nil, invalidParams(fmt.Sprintf("The tool %s does not fit in this reply. List in a request of its own, or with other options.", op.Name))
			}
			list.NextCursor = strconv.Itoa(op.Index)
			break
		}
		tools = append(tools, d)
	}
	list.Tools = x.hold.keep(arrayOf(tools, func(out *bufio.Writer, d *definition) error {
		_, err := out.Write(d.in(x.view))
		return err
	}))
	return list, nil
}
