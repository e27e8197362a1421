// Command v2-broker serves the REST API that openapi.json describes, live or as a sandbox.
package main

import (
	"os"

	"github.com/modernloop/v2-mcp/pkg/broker/cli"
	"github.com/modernloop/v2-mcp/pkg/command"
	"github.com/modernloop/v2-mcp/pkg/settings"
)

var version = "dev" // set by the Makefile

func main() {
	command.Main(cli.New(settings.Environment{Getenv: os.Getenv}, version))
}
