package mcpserver

import (
	"context"
	"errors"
	"iter"

	"github.com/tidwall/gjson"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/jq"
	"github.com/modernloop/v2-mcp/pkg/jsonshape"
	"github.com/modernloop/v2-mcp/pkg/mediatype"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

const defaultFilter = "_jq"

// A filter is the jq program of one call. A nil filter is a call without one.
type filter struct{ program *jq.Filter }

// filterName returns the name of the jq argument, which gives way to a parameter of the API.
func filterName(arguments iter.Seq[*catalog.Argument]) string {
	name := defaultFilter
	for taken := true; taken; {
		taken = false
		for argument := range arguments {
			if argument.Name == name {
				name, taken = "_"+name, true
			}
		}
	}
	return name
}

// takeFilter compiles the jq argument and removes it from the rest.
func takeFilter(view View, name string, arguments upstream.Arguments) (*filter, error) {
	source, given := arguments[name]
	if !view.jq || !given {
		return nil, nil
	}
	delete(arguments, name)
	if source.Type != gjson.String {
		return nil, apierror.New(apierror.InvalidArguments, "Nothing was sent: %s must be a string that holds a jq filter.", name)
	}
	if source.Str == "" { // Models fill in optional strings with nothing.
		return nil, nil
	}
	program, err := jq.Compile(source.Str)
	if err != nil {
		return nil, apierror.New(apierror.InvalidArguments, "Nothing was sent: %s is not usable: %v.", name, err)
	}
	return &filter{program}, nil
}

// suits reports whether the reply is one that a filter runs on: successful, and JSON.
func (f *filter) suits(reply *upstream.Reply) bool {
	return f != nil && reply.Status/100 == 2 && reply.Kind == mediatype.JSON && jsonshape.Valid(reply.Body)
}

func (s *Server) applyFilter(ctx context.Context, f *filter, json []byte) (*Result, error) {
	// Filters take turns, which bounds their memory together and gives each its time on a whole CPU.
	select {
	case s.filtering <- struct{}{}:
		defer func() { <-s.filtering }()
	case <-ctx.Done():
	}
	out, err := f.program.Run(ctx, json, s.maxResult)
	switch {
	case err == nil:
		return textResult(s.upstream.Redact(out)), nil
	case errors.Is(err, jq.ErrTooLarge):
		return nil, upstream.TooLarge(s.maxResult)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, apierror.New(apierror.RequestTimeout, "Time ran out before the jq filter finished. Ask for less, or use a simpler filter.")
	default:
		return nil, apierror.New(apierror.FilterFailed, "The API answered, but the jq filter failed: %v. Correct the filter or leave it out.", err)
	}
}
