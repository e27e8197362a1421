// Package cli defines the commands of v2-mcp.
package cli

import (
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/modernloop/v2-mcp/pkg/gateway"
	"github.com/modernloop/v2-mcp/pkg/mcpserver"
	"github.com/modernloop/v2-mcp/pkg/settings"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
)

const about = `Serves the operations of an OpenAPI document as MCP tools. With no command, it speaks MCP on stdio.

Environment:
  MLOOP_INTERNAL_MCP_API_KEY  the key that clients send, and that the broker takes
  V2_API_BASE_URL             the API's address (default http://localhost:10001)
  V2_API_TOKEN                a credential to send to the API in place of the key
  V2_READ_ONLY                true turns writes off, whatever a client asks for
  V2_ALLOW_HTTP               true permits plain HTTP to other machines`

// A program holds what all commands share.
type program struct {
	env     settings.Environment
	options gateway.Options
}

// New returns the root command.
func New(env settings.Environment, version string) *cobra.Command {
	p := &program{env: env, options: gateway.Options{Version: version}}
	root := &cobra.Command{
		Use: "v2-mcp", Long: about, Version: version,
		Example: "  v2-mcp --toolsets a,b --write\n  V2_API_BASE_URL=https://api.example.com v2-mcp --spec api.yaml",
	}
	root.PersistentFlags().StringVar(&p.options.Spec, "spec", "", "use the document at this `file or URL`; the key is then never sent to the API")
	root.PersistentFlags().BoolVar(&p.options.RemoteSpec, "remote-spec", false, "load the broker's document from the broker")
	query := viewFlags(root, "toolsets", "tools", "write", "mode", "jq")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		p.options.Log = telemetry.New(cmd.ErrOrStderr(), "")
		g, view, err := p.openView(cmd, query())
		if err == nil {
			err = g.RequireKey()
		}
		if err != nil {
			return err
		}
		defer g.Upstream.Close()
		return g.Server.ServeStdio(cmd.Context(), view, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	root.AddCommand(p.serve(), p.tools(), p.call(), p.check(), p.config(), p.bundle())
	return root
}

func (p *program) open(cmd *cobra.Command) (*gateway.Gateway, error) {
	// An unset shell variable must not fall back to the broker's document, with which the key is sent.
	if cmd.Flags().Changed("spec") && p.options.Spec == "" {
		return nil, errors.New("--spec is empty; give a file or a URL")
	}
	if p.options.Spec != "" && p.options.RemoteSpec {
		return nil, errors.New("--spec and --remote-spec both name a document; give one of them")
	}
	return gateway.New(cmd.Context(), p.env, p.options)
}

func (p *program) openView(cmd *cobra.Command, query url.Values) (*gateway.Gateway, mcpserver.View, error) {
	g, err := p.open(cmd)
	if err != nil {
		return nil, mcpserver.View{}, err
	}
	view, err := g.Server.ParseView(query.Encode())
	return g, view, err
}

// viewFlags adds flags for the named options of a connection. It returns them as a URL would
// carry them, so that one parser judges both.
func viewFlags(cmd *cobra.Command, names ...string) func() url.Values {
	usage := map[string]string{
		"toolsets": "only these toolsets, as a comma `list`",
		"tools":    "only these tools, or these beside the toolsets, as a comma `list`",
		"write":    "allow tools that write",
		"mode":     "with `search`, list a few tools that find and call the rest",
		"jq":       "let every tool take a _jq filter for its reply",
	}
	values, switches := map[string]*[]string{}, map[string]*bool{}
	for _, name := range names {
		if name == "write" || name == "jq" {
			switches[name] = cmd.Flags().Bool(name, false, usage[name])
		} else {
			values[name] = cmd.Flags().StringArray(name, nil, usage[name])
		}
	}
	return func() url.Values {
		query := url.Values{}
		for name, given := range values {
			if len(*given) > 0 {
				query[name] = *given
			}
		}
		for name, on := range switches {
			if *on {
				query.Set(name, "true")
			}
		}
		return query
	}
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printText writes text that came from a document or a server, without its power over a terminal.
func printText(w io.Writer, text string) error {
	_, err := io.WriteString(w, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r' {
			return unicode.ReplacementChar
		}
		return r
	}, text))
	return err
}
