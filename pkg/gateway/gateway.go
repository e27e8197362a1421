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
	"github.com/modernloop/v2-mcp/pkg/settings"
	"github.com/modernloop/v2-mcp/pkg/telemetry"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

const (
	// TokenVariable holds a credential that goes to the API in place of the key.
	TokenVariable = "V2_API_TOKEN"
	// BrokerMark is the top-level field that says whether an embedded document is the broker's.
	BrokerMark = "x-broker"

	brokerPrefix = "/rest/v1"
)

// ErrNoKey reports that the broker is to be called and there is nothing to send it.
var ErrNoKey = errors.New(auth.KeyVariable + " is not set; the broker needs its key. For another API, use --spec")

// Options says which document to serve, and how. With neither Spec nor RemoteSpec, it is the embedded one.
type Options struct {
	// Spec is the file or URL of another API's document.
	Spec string
	// RemoteSpec loads the broker's document from the broker.
	RemoteSpec bool

	// These are passed on to [mcpserver.Options].
	Log       *telemetry.Logger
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

	token *auth.Keyring
}

// New reads the environment and loads the document.
func New(ctx context.Context, env settings.Environment, options Options) (*Gateway, error) {
	common, err := env.Common()
	if err != nil {
		return nil, err
	}
	// A key that the stack made up is known to no API outside it, and so is sent to none.
	private, err := env.Switch("V2_KEY_PRIVATE")
	if err != nil {
		return nil, err
	}
	g := &Gateway{Key: common.Key, token: env.Keyring(TokenVariable, TokenVariable+"_SECRET_ID")}
	brokerToken := g.token
	if !private {
		brokerToken = cmp.Or(g.token, g.Key)
	}
	base := cmp.Or(strings.TrimSpace(env.Getenv(upstream.BaseURLVariable)), upstream.DefaultBaseURL)

	var doc *document.Document
	switch {
	case options.Spec != "":
		doc, err = document.Load(ctx, options.Spec, "")
	case options.RemoteSpec:
		g.ForBroker = true
		doc, err = loadFromBroker(ctx, base, common.AllowHTTP, brokerToken)
	default:
		if doc, err = document.Parse(v2mcp.Document()); err != nil {
			return nil, fmt.Errorf("cannot load the embedded openapi.json: %w", err)
		}
		g.ForBroker = describesBroker(doc)
	}
	if err != nil {
		return nil, err
	}
	if g.ForBroker {
		g.token = brokerToken
	}
	g.Upstream, err = upstream.New(upstream.Options{BaseURL: base, AllowHTTP: common.AllowHTTP, Token: g.token, Hide: g.Key})
	if err != nil {
		return nil, err
	}
	g.Catalog = catalog.New(doc)
	g.Server = mcpserver.New(mcpserver.Options{
		Catalog: g.Catalog, Upstream: g.Upstream, ReadOnly: common.ReadOnly,
		Log: options.Log, MaxResult: options.MaxResult, Version: options.Version,
	})
	return g, nil
}

// RequireKey returns [ErrNoKey] if calls would go to the broker with no credential.
func (g *Gateway) RequireKey() error {
	if g.ForBroker && g.token == nil {
		return ErrNoKey
	}
	return nil
}

func loadFromBroker(ctx context.Context, address string, allowHTTP bool, keys *auth.Keyring) (*document.Document, error) {
	base, err := origin.ParseBase(address, allowHTTP)
	if err != nil {
		return nil, fmt.Errorf("%s %w", upstream.BaseURLVariable, err)
	}
	token, err := keys.Current(ctx)
	if err != nil {
		return nil, ErrNoKey
	}
	doc, err := document.Load(ctx, base.JoinPath(brokerPrefix, "openapi.json").String(), token)
	if err != nil {
		return nil, errors.New(auth.RedactText(err.Error(), token))
	}
	return doc, nil
}

// describesBroker goes by the mark that `make spec` leaves. A document that was copied over
// openapi.json by hand has none, and counts as the broker's only if it has the broker's paths.
func describesBroker(doc *document.Document) bool {
	if mark := doc.Root.Get(BrokerMark); mark.Exists() {
		return mark.Value().Bool()
	}
	return strings.HasSuffix(doc.Root.Get("servers").Get("0").Get("url").Text(), brokerPrefix) ||
		strings.Contains(doc.Root.Get("paths").Raw, `"`+brokerPrefix+"/")
}
