package mcpserver

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/catalog"
)

// MaxOptions is the most bytes that a connection's options may take, as a URL's query.
const MaxOptions = 16 << 10

// A View is what one connection sees of the catalog, and how.
type View struct {
	selection *catalog.Selection
	search    bool
	jq        bool
}

// Selection returns the operations that the view reaches.
func (v View) Selection() *catalog.Selection { return v.selection }

// ParseView reads a connection's options from a URL's query. Anything unknown, repeated or
// undecodable is an error, since ignoring it could expose more than was meant.
func (s *Server) ParseView(query string) (View, error) {
	view, err := s.parseView(query)
	if err != nil {
		return View{}, fmt.Errorf("invalid options: %s", s.upstream.Redact([]byte(err.Error())))
	}
	return view, nil
}

func (s *Server) parseView(query string) (View, error) {
	const valid = "the options are toolsets, tools, write, mode and jq, as in ?toolsets=a,b&write=true"
	if len(query) > MaxOptions {
		return View{}, fmt.Errorf("they take more than the limit of %d KiB; name toolsets in place of many tools", MaxOptions>>10)
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return View{}, fmt.Errorf("the query cannot be decoded (%w); %s", err, valid)
	}
	var (
		view            View
		toolsets, tools []string
		write           bool
	)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch value := values.Get(name); name {
		case "toolsets":
			toolsets = strings.Split(value, ",")
		case "tools":
			tools = strings.Split(value, ",")
		case "write":
			write, err = parseSwitch(name, value)
		case "jq":
			view.jq, err = parseSwitch(name, value)
		case "mode":
			if view.search = value == "search"; !view.search {
				err = fmt.Errorf("mode is %q; it must be search, or absent", value)
			}
		default:
			err = fmt.Errorf("%q is unknown; %s", name, valid)
		}
		if err == nil && len(values[name]) > 1 {
			err = fmt.Errorf("%s is repeated; give it once, with any list joined by commas", name)
		}
		if err != nil {
			return View{}, err
		}
	}
	// Where the operator has turned writes off, a client that asks for them keeps its reads.
	view.selection, err = s.catalog.Select(toolsets, tools, write && !s.readOnly)
	return view, err
}

// parseSwitch takes a bare name for true. Gateways do not keep that apart from an empty value.
func parseSwitch(name, value string) (bool, error) {
	if value != "" && value != "true" && value != "false" {
		return false, fmt.Errorf("%s is %q; it must be true or false", name, value)
	}
	return value != "false", nil
}
