// Package v2mcp holds the OpenAPI document that the gateway serves unless it is given another.
package v2mcp

import _ "embed" // for the document

//go:embed openapi.json
var document []byte

// Document returns the embedded openapi.json. Callers must not change it.
func Document() []byte { return document }
