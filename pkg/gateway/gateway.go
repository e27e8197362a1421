// Package gateway puts the gateway together from the environment, in the same way for Lambda,
// `serve`, stdio and the commands.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	v2mcp "github.com/modernloop/v2-mcp"
	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/document"
	"github.com/modernloop/v2-mcp/pkg/mcpserver"
	"github.com/modernloop/v2-mcp/pkg/origin"
	"github.com/modernloop/v2-mcp/pkg/procs"
	"github.com/modernloop/v2-mcp/pkg/settings"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

const (
	// TokenVariable holds a credential that goes to the API in place of the key.
	TokenVariable = "V2_API_TOKEN"
	// BrokerMark is the top-level field that says whether an embedded document is the broker's.
	BrokerMark = "x-broker"

	// privateVariable marks a key that the stack made up. No API outside it knows that key, so it is sent to none.
	privateVariable = "V2_KEY_PRIVATE"
	brokerPrefix    = "/rest/v1"
)

// Options says which document to serve, and how. With neither Spec nor RemoteSpec, it is the embedded one.
type Options struct {
	// Spec is the file or URL of another API's document.
	Spec string
	// RemoteSpec loads the broker's document from the broker.
	RemoteSpec bool
	// Embedded is the document that the program was built with. The default is the module's openapi.json.
	Embedded []byte

	// These are passed on to [mcpserver.Options].
	Log       *telemetry.Logger
	Procs     *procs.Governor
	MaxResult int
	Version   string
}

// A Gateway is a server with what it was made from.
type Gateway struct {
	Server   *mcpserver.Server
	Catalog  *catalog.Catalog
	Upstream *upstream.Client
	// Key is what clients of the endpoint must send. It is nil if none is configured.
	Key *auth.Keyring
	// ForBroker reports whether the document is the broker's, the only kind that the key is sent with.
	ForBroker bool
	// CredentialVariable names the variable whose value goes to the API, or would if it were set.
	CredentialVariable string

	token *auth.Keyring
}

// New reads the environment and loads the document.
func New(ctx context.Context, env settings.Environment, options Options) (*Gateway, error) {
	common, err := env.Common()
	if err != nil {
		return nil, err
	}
	private, err := env.Switch(privateVariable)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		Key: common.Key, ForBroker: options.Spec == "",
		token: env.Keyring(TokenVariable, TokenVariable+"_SECRET_ID"), CredentialVariable: TokenVariable,
	}
	var doc *document.Document
	if g.ForBroker && !options.RemoteSpec {
		if options.Embedded == nil {
			options.Embedded = v2mcp.Document()
		}
		if doc, err = document.Parse(options.Embedded); err != nil {
			return nil, fmt.Errorf("cannot load the embedded openapi.json: %w", err)
		}
		g.ForBroker = describesBroker(doc)
	}
	if g.ForBroker && g.token == nil && !private {
		g.token, g.CredentialVariable = g.Key, auth.KeyVariable
	}
	base := cmp.Or(strings.TrimSpace(env.Getenv(upstream.BaseURLVariable)), upstream.DefaultBaseURL)
	if options.Spec != "" {
		doc, err = document.Load(ctx, options.Spec, "")
	} else if options.RemoteSpec {
		doc, err = g.loadFromBroker(ctx, base, common.AllowHTTP)
	}
	if err != nil {
		return nil, err
	}
	g.Upstream, err = upstream.New(upstream.Options{BaseURL: base, AllowHTTP: common.AllowHTTP, Token: g.token, Hide: g.Key})
	if err != nil {
		return nil, err
	}
	g.Catalog = catalog.New(doc)
	g.Server = mcpserver.New(mcpserver.Options{
		Catalog: g.Catalog, Upstream: g.Upstream, ReadOnly: common.ReadOnly,
		Log: options.Log, Procs: options.Procs, MaxResult: options.MaxResult, Version: options.Version,
	})
	return g, nil
}

// RequireKey returns an error if calls would go to the broker with no credential.
func (g *Gateway) RequireKey() error {
	if g.ForBroker && g.token == nil {
		return fmt.Errorf("%s is not set; the broker needs its key. For another API, use --spec", g.CredentialVariable)
	}
	return nil
}

func (g *Gateway) loadFromBroker(ctx context.Context, address string, allowHTTP bool) (*document.Document, error) {
	base, err := origin.ParseBase(address, allowHTTP)
	if err != nil {
		return nil, fmt.Errorf("%s %w", upstream.BaseURLVariable, err)
	}
	if err = g.RequireKey(); err != nil {
		return nil, err
	}
	token, err := g.token.Current(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", g.CredentialVariable, err)
	}
	doc, err := document.Load(ctx, base.JoinPath(brokerPrefix, "openapi.json").String(), token)
	if err != nil {
		return nil, errors.New(auth.RedactText(err.Error(), token))
	}
	return doc, nil
}

// describesBroker goes by the mark that `make spec` leaves. A document that was copied over
// openapi.json by hand has none. Other APIs live under /rest/v1 too, so it counts as the broker's
// only if it also marks writes there as the broker does.
func describesBroker(doc *document.Document) bool {
	if mark := doc.Root.Get(BrokerMark); mark.Exists() {
		return mark.Value().Bool()
	}
	prefixed := strings.HasSuffix(strings.TrimRight(doc.Root.Get("servers").Get("0").Get("url").Text(), "/"), brokerPrefix)
	for path := range doc.Root.Get("paths").Members {
		if !prefixed && !strings.HasPrefix(path.Key, brokerPrefix+"/") {
			continue
		}
		for operation := range path.Members {
			if operation.Get("x-write").Exists() {
				return true
			}
		}
	}
	return false
}
