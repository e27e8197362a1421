package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/schema"
)

// A Selection is the part of a catalog that one connection may list and call. It holds only the
// names that were asked for, so making one costs the same for any size of document.
type Selection struct {
	// Write lets the selection reach operations that write.
	Write bool

	catalog  *Catalog
	narrowed bool
	toolsets []string
	tools    map[*Operation]bool
}

// Select returns the named toolsets and tools. If both lists are nil, it returns everything.
func (c *Catalog) Select(toolsets, tools []string, write bool) (*Selection, error) {
	s := &Selection{Write: write, catalog: c, narrowed: toolsets != nil || tools != nil}
	for _, given := range toolsets {
		name := toolsetName(given)
		if name != allToolsets && !c.toolsets[name] {
			return nil, fmt.Errorf("toolsets has %s; valid are all, or a comma list of %s", unknown(given), Suggest(name, c.Toolsets()))
		}
		if !slices.Contains(s.toolsets, name) {
			s.toolsets = append(s.toolsets, name)
		}
	}
	if slices.Contains(s.toolsets, allToolsets) {
		if len(s.toolsets) > 1 {
			return nil, fmt.Errorf("toolsets has all beside another name; give all alone, or a comma list of %s", Suggest("", c.Toolsets()))
		}
		s.narrowed = false
	}
	if tools != nil {
		s.tools = map[*Operation]bool{}
	}
	for _, name := range tools {
		op := c.byName[strings.TrimSpace(name)]
		if op == nil {
			everything := Selection{Write: true, catalog: c}
			return nil, fmt.Errorf("tools has %s; valid is a comma list of %s", unknown(name), everything.suggest(name))
		}
		s.tools[op] = true
	}
	return s, nil
}

func unknown(name string) string {
	if strings.TrimSpace(name) == "" {
		return "an empty name"
	}
	return fmt.Sprintf("the unknown name %q", schema.Shorten(name, 200))
}

func (s *Selection) names(op *Operation) bool {
	return !s.narrowed || s.tools[op] || slices.ContainsFunc(op.Toolsets, func(name string) bool { return slices.Contains(s.toolsets, name) })
}

// Has reports whether the selection reaches op.
func (s *Selection) Has(op *Operation) bool { return (s.Write || !op.Write) && s.names(op) }

// Operations yields what the selection reaches, in the document's order.
func (s *Selection) Operations(yield func(*Operation) bool) {
	for _, op := range s.catalog.operations {
		if s.Has(op) && !yield(op) {
			return
		}
	}
}

// Find returns the operation behind a tool, or an error that says which option would expose it.
func (s *Selection) Find(name string) (*Operation, error) {
	op := s.catalog.byName[name]
	if op == nil {
		return nil, fmt.Errorf("there is no tool %q; this connection has %s", schema.Shorten(name, 200), s.suggest(name))
	}
	var needs []string
	if !s.names(op) {
		needs = append(needs, fmt.Sprintf("%s in toolsets (--toolsets on stdio)", op.Toolsets[0]))
	}
	if op.Write && !s.Write {
		needs = append(needs, "write=true (--write on stdio)")
	}
	if needs != nil {
		return nil, fmt.Errorf("the tool %s is not on this connection, whose options would need %s", name, strings.Join(needs, " and "))
	}
	if _, err := op.Input(); err != nil {
		return nil, fmt.Errorf("the tool %s was skipped, because the document is broken there: %w", name, err)
	}
	return op, nil
}

func (s *Selection) suggest(name string) string {
	var names []string
	for op := range s.Operations {
		names = append(names, op.Name)
	}
	return Suggest(name, names)
}
