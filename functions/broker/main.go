// The live broker as an AWS Lambda function.
package main

import (
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"

	v2mcp "github.com/modernloop/v2-mcp"
	"github.com/modernloop/v2-mcp/pkg/broker"
	"github.com/modernloop/v2-mcp/pkg/broker/live"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/lambdahttp"
	"github.com/modernloop/v2-mcp/pkg/secrets"
	"github.com/modernloop/v2-mcp/pkg/settings"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
)

func main() {
	lambda.Start(function(settings.Environment{Getenv: os.Getenv, Secret: secrets.New(os.Getenv).Source}))
}

func function(env settings.Environment) *lambdahttp.Function {
	common, err := env.Common()
	if err != nil {
		return lambdahttp.Misconfigured(err)
	}
	operations, err := catalog.Parse(v2mcp.Document())
	if err != nil {
		return lambdahttp.Misconfigured(err)
	}
	backend, err := live.New(operations.Document(), env)
	if err != nil {
		return lambdahttp.Misconfigured(err)
	}
	return lambdahttp.New(broker.New(broker.Options{
		Catalog: operations, Backend: backend, Key: common.Key, ReadOnly: common.ReadOnly,
		Log: telemetry.New(os.Stdout, lambdacontext.FunctionName), RequestID: lambdahttp.RequestID,
	}))
}
