package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/endpoint"
	"github.com/modernloop/v2-mcp/pkg/httpserver"
)

const defaultListen = "127.0.0.1:3000"

func (p *program) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the HTTP endpoint", Args: positional(0, 0),
		Long: "Serves MCP at " + endpoint.Path + ". Each client chooses its tools in its URL,\nas in ?toolsets=a,b&write=true.",
	}
	listen := cmd.Flags().String("listen", defaultListen, "the `address` to listen on")
	maxCalls := cmd.Flags().Int("max-calls", endpoint.DefaultMaxCalls, "the most calls under way at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *maxCalls < 1 {
			return errors.New("--max-calls must be at least 1")
		}
		p.startLog(cmd.ErrOrStderr())
		g, err := p.open(cmd)
		if err != nil {
			return err
		}
		defer g.Upstream.Close()
		p.warnIfUseless(g)
		if g.Key == nil {
			p.options.Log.Warn(auth.KeyVariable + " is not set, so every request gets 500 SERVER_MISCONFIGURED")
		}
		handler := endpoint.New(endpoint.Options{Server: g.Server, Key: g.Key, MaxCalls: *maxCalls})
		return httpserver.Run(cmd.Context(), *listen, handler, func(url string) {
			p.options.Log.Info("listening", slog.String("url", url+endpoint.Path))
		})
	}
	return cmd
}
