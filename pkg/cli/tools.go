package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/gateway"
	"github.com/modernloop/v2-mcp/pkg/mcpserver"
	"github.com/modernloop/v2-mcp/pkg/schema"
)

// bytesPerToken is the usual rule of thumb for English and JSON.
const bytesPerToken = 4

type inventory struct {
	Toolsets []*toolsetRow  `json:"toolsets"`
	Total    tally          `json:"total"`
	Skipped  []catalog.Skip `json:"skipped"`
	Renamed  []renaming     `json:"renamed"`
	Notes    []note         `json:"notes"`
}

type tally struct {
	Reads     int `json:"reads"`
	Writes    int `json:"writes"`
	ReadBytes int `json:"readBytes"`
	Bytes     int `json:"bytes"`
}

type toolsetRow struct {
	Name string `json:"name"`
	tally
	Tools []toolRow `json:"tools"`
}

type toolRow struct {
	Name    string `json:"name"`
	Write   bool   `json:"write"`
	Route   string `json:"route"`
	Summary string `json:"summary"`
	Bytes   int    `json:"bytes"`
}

type renaming struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

type note struct {
	Tool string `json:"tool"`
	Note string `json:"note"`
}

func (p *program) tools() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tools", Short: "List the toolsets and tools, and what was skipped or renamed", Args: cobra.NoArgs,
	}
	query, asJSON := viewFlags(cmd, "toolsets", "tools"), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options := query()
		options.Set("write", "true")
		g, view, err := p.openView(cmd, options)
		if err != nil {
			return err
		}
		found := takeInventory(g, view)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), found)
		}
		return printText(cmd.OutOrStdout(), found.String())
	}
	return cmd
}

func takeInventory(g *gateway.Gateway, view mcpserver.View) *inventory {
	found := &inventory{Toolsets: []*toolsetRow{}, Skipped: append([]catalog.Skip{}, g.Catalog.Unread()...), Renamed: []renaming{}, Notes: []note{}}
	toolsets := map[string]*toolsetRow{}
	for op := range view.Selection().Operations {
		in, err := op.Input()
		if err != nil {
			found.Skipped = append(found.Skipped, catalog.Skip{Route: op.Route(), Reason: err.Error()})
			continue
		}
		row := toolRow{op.Name, op.Write, op.Route(), op.Summary(), len(g.Server.Definition(view, op))}
		found.Total.add(row)
		for _, name := range op.Toolsets {
			if toolsets[name] == nil {
				toolsets[name] = &toolsetRow{Name: name}
			}
			toolsets[name].add(row)
			toolsets[name].Tools = append(toolsets[name].Tools, row)
		}
		if op.Renamed != "" {
			found.Renamed = append(found.Renamed, renaming{cmp.Or(op.ID, op.Route()), op.Name, op.Renamed})
		}
		for _, text := range in.Notes {
			found.Notes = append(found.Notes, note{op.Name, text})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(toolsets)) {
		found.Toolsets = append(found.Toolsets, toolsets[name])
	}
	return found
}

func (t *tally) add(tool toolRow) {
	t.Bytes += tool.Bytes
	if tool.Write {
		t.Writes++
	} else {
		t.Reads++
		t.ReadBytes += tool.Bytes
	}
}

func (t *tally) String() string {
	size := func(bytes int) string {
		return fmt.Sprintf("%.1f KB, ~%d tokens", float64(bytes)/1000, bytes/bytesPerToken)
	}
	return fmt.Sprintf("%d\t%d\t%s\t%s", t.Reads, t.Writes, size(t.ReadBytes), size(t.Bytes))
}

func (found *inventory) String() string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "TOOLSET\tREADS\tWRITES\tSIZE OF READS\tWITH WRITES")
	for _, toolset := range found.Toolsets {
		fmt.Fprintf(w, "%s\t%s\n", toolset.Name, &toolset.tally)
	}
	fmt.Fprintf(w, "all\t%s\n", &found.Total)
	for _, toolset := range found.Toolsets {
		fmt.Fprintf(w, "\n%s\n", toolset.Name)
		for _, tool := range toolset.Tools {
			access := "read"
			if tool.Write {
				access = "write"
			}
			fmt.Fprintf(w, "  %s\t%s\t%s\n", tool.Name, access, schema.Shorten(strings.Join(strings.Fields(cmp.Or(tool.Summary, tool.Route)), " "), 70))
		}
	}
	section := func(title string, rows int, row func(int) string) {
		for i := range rows {
			if i == 0 {
				fmt.Fprintf(w, "\n%s (%d)\n", title, rows)
			}
			fmt.Fprintf(w, "  %s\n", row(i))
		}
	}
	section("Renamed", len(found.Renamed), func(i int) string {
		return fmt.Sprintf("%s is %s: %s", found.Renamed[i].From, found.Renamed[i].To, found.Renamed[i].Reason)
	})
	section("Notes", len(found.Notes), func(i int) string { return found.Notes[i].Tool + ": " + found.Notes[i].Note })
	section("Skipped", len(found.Skipped), func(i int) string { return found.Skipped[i].Route + ": " + found.Skipped[i].Reason })
	_ = w.Flush() // A strings.Builder does not fail.
	return out.String()
}
