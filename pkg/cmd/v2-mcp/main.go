// Command v2-mcp serves the operations of an OpenAPI document as MCP tools.
package main

import (
	"os"

	"github.com/modernloop/v2-mcp/pkg/cli"
	"github.com/modernloop/v2-mcp/pkg/command"
	"github.com/modernloop/v2-mcp/pkg/settings"
)

var version = "dev" // set by the Makefile

func main() {
	command.Main(cli.New(settings.Environment{Getenv: os.Getenv}, version))
}
