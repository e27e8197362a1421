package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/schema"
	"github.com/modernloop/v2-mcp/pkg/search"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

const (
	searchTools   = "search_tools"
	describeTool  = "describe_tool"
	callReadTool  = "call_read_tool"
	callWriteTool = "call_write_tool"

	defaultFound, maxFound = 10, 50
)

// A metaTool is one of the few that stand for all others under mode=search.
type metaTool struct {
	traits
	arguments []*catalog.Argument
}

// metaTools returns those of the view. Reading and writing are apart so that clients can approve one and not the other.
func metaTools(view View) []metaTool {
	const name = `"name":{"type":"string","description":"A tool's name, from search_tools."}`
	input := func(properties, required string) []byte {
		return fmt.Appendf(nil, `%s%s},"required":["%s"],"additionalProperties":false}`, schema.InputPrefix, properties, required)
	}
	argument := func(name string, required bool, types schema.Types) *catalog.Argument {
		return &catalog.Argument{Name: name, Required: required, Value: catalog.Constraint{Types: types}}
	}
	callInput := input(name+`,"arguments":{"type":"object","description":"The tool's arguments, as describe_tool gives them.","additionalProperties":true}`, "name")
	callArguments := []*catalog.Argument{argument("name", true, schema.String), argument("arguments", false, schema.Object)}
	tools := []metaTool{
		{traits{
			name: searchTools, title: "Search tools", idempotent: true,
			description: "Finds this API's tools for a task, best first. Start here.",
			schema: input(fmt.Sprintf(`"query":{"type":"string","description":"The task in a few words, such as: list open invoices."},`+
				`"limit":{"type":"integer","description":"How many to return, up to %d. Default: %d."}`, maxFound, defaultFound), "query"),
		}, []*catalog.Argument{argument("query", true, schema.String), argument("limit", false, schema.Integer)}},
		{traits{
			name: describeTool, title: "Describe a tool", idempotent: true, schema: input(name, "name"),
			description: "Returns a tool's full description and the schema of its arguments. Read it before a first call.",
		}, callArguments[:1]},
		{traits{
			name: callReadTool, title: "Call a tool that reads", idempotent: true, openWorld: true, schema: callInput,
			description: "Calls a tool that only reads, and returns the API's reply.",
		}, callArguments},
		{traits{
			name: callWriteTool, title: "Call a tool that writes", write: true, openWorld: true, schema: callInput,
			description: "Calls a tool that creates, changes or deletes something, and returns the API's reply.",
		}, callArguments},
	}
	return slices.DeleteFunc(tools, func(t metaTool) bool { return t.write && !view.selection.Write })
}

func (s *Server) routeMeta(c *call, name string) (runner, error) {
	tools := metaTools(c.view)
	i := slices.IndexFunc(tools, func(t metaTool) bool { return t.name == name })
	switch {
	case i < 0 && name == callWriteTool && s.readOnly:
		return nil, fmt.Errorf("the operator has turned writes off for this server, so there is no %s, even with write=true", name)
	case i < 0 && name == callWriteTool:
		return nil, fmt.Errorf("the tool %s is not on this connection, whose options would need write=true (--write on stdio)", name)
	case i < 0:
		return nil, fmt.Errorf("there is no tool %q under mode=search: call it through %s or %s, or connect without mode",
			schema.Shorten(name, 200), callReadTool, callWriteTool)
	}
	c.logged.Tool = name
	return func(ctx context.Context, c *call, arguments upstream.Arguments) (*Result, error) {
		source := arguments[defaultFilter]
		f, err := takeFilter(c.view, defaultFilter, arguments)
		if err == nil {
			err = arguments.Check(slices.Values(tools[i].arguments))
		}
		if err != nil {
			return nil, err
		}
		if name == searchTools {
			return s.answer(ctx, c, f, s.search(c.view, arguments))
		}
		op, err := s.find(c, arguments["name"].Str)
		switch {
		case err != nil:
			return nil, apierror.New(apierror.ToolUnavailable, "Nothing was sent: %v.", err)
		case name == describeTool:
			c.logged.Tool, c.logged.Write = name, false
			return s.answer(ctx, c, f, s.Definition(c.view, op))
		case op.Write && name != callWriteTool:
			return nil, apierror.New(apierror.WriteRefused, "Nothing was sent: %s writes, so call it through %s.", op.Name, callWriteTool)
		}
		inner, err := upstream.ParseArguments(arguments["arguments"].Raw)
		if err != nil {
			return nil, err
		}
		if f != nil {
			inner[s.definition(op).filter] = source
		}
		return s.invoke(ctx, c, op, inner)
	}, nil
}

// answer presents JSON of our own as an API's would be.
func (s *Server) answer(ctx context.Context, c *call, f *filter, json []byte) (result *Result, err error) {
	if f != nil {
		result, err = s.applyFilter(ctx, f, json)
	} else if json, err = indent(json, s.maxResult); err == nil {
		result = textResult(json)
	}
	if err == nil && !s.spendOn(c.exchange, result) {
		return nil, upstream.TooLarge(s.maxResult)
	}
	return result, err
}

func (s *Server) search(view View, arguments upstream.Arguments) []byte {
	type match struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Route       string `json:"route"`
		CallWith    string `json:"callWith"`
	}
	limit := defaultFound
	if given := arguments["limit"].Float(); given >= 1 {
		limit = int(min(given, maxFound))
	}
	operations, found := s.catalog.Operations(), []match{}
	// Whether an operation is broken is known only once it is parsed, so there are some to spare.
	for _, i := range s.index().Search(arguments["query"].Str, limit+maxFound, func(i int) bool { return view.selection.Has(operations[i]) }) {
		if len(found) == limit {
			break
		}
		op := operations[i]
		if s.definition(op).json == nil {
			continue
		}
		via := callReadTool
		if op.Write {
			via = callWriteTool
		}
		words := strings.Join(strings.Fields(strings.Replace(describe(op, op.Summary()), "\n\n", " - ", 1)), " ")
		found = append(found, match{op.Name, schema.Shorten(words, 160), op.Route(), via})
	}
	out, _ := json.Marshal(map[string][]match{"tools": found}) // Strings always encode.
	return out
}

func (s *Server) buildIndex() *search.Index {
	entries := make([]search.Entry, len(s.tools))
	for i, op := range s.catalog.Operations() {
		entries[i] = search.Entry{
			Name: op.Name, Summary: op.Summary(), Description: op.Description(),
			Method: op.Method, Path: op.Path, Tags: op.Toolsets, Deprecated: op.Deprecated(),
		}
	}
	return search.NewIndex(entries)
}
