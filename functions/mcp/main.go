// The gateway as an AWS Lambda function.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/modernloop/v2-mcp/pkg/endpoint"
	"github.com/modernloop/v2-mcp/pkg/gateway"
	"github.com/modernloop/v2-mcp/pkg/lambdahttp"
	"github.com/modernloop/v2-mcp/pkg/procs"
	"github.com/modernloop/v2-mcp/pkg/secrets"
	"github.com/modernloop/v2-mcp/pkg/settings"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
)

var version string // set by the Makefile

func main() {
	lambdahttp.UseMemory(os.Getenv)
	env := settings.Environment{Getenv: os.Getenv, Secret: secrets.New(os.Getenv).Source}
	g, err := gateway.New(context.Background(), env, gateway.Options{
		Log: telemetry.New(os.Stdout, lambdacontext.FunctionName), Procs: procs.New(os.Getenv),
		MaxResult: lambdahttp.MaxResult, Version: version,
	})
	if err != nil {
		lambda.Start(lambdahttp.Misconfigured(err))
		return
	}
	lambda.Start(lambdahttp.New(endpoint.New(endpoint.Options{Server: g.Server, Key: g.Key, RequestID: lambdahttp.RequestID})))
}
