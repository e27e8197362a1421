package upstream

import (
	"context"
	"net/url"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/catalog"
	"github.com/modernloop/v2-mcp/pkg/graphql"
)

// guard refuses a request that would do something other than what its tool says. It looks at the
// request as it will be sent, since an exploded object can put any name in the query.
func (r *Request) guard(queryArguments []string) error {
	given, _ := url.ParseQuery(strings.Join(queryArguments, "&")) // What does not parse has no name to clash.
	fixed, _ := url.ParseQuery(r.input.Query)
	for name := range given {
		if fixed.Has(name) || r.input.Credential == (catalog.Credential{Carrier: catalog.QueryKey, Name: name}) {
			return invalid("the query parameter %s is not the caller's to set.", name)
		}
	}
	if r.op.Write {
		return nil
	}
	for _, method := range r.overrides(given) {
		if !catalog.SafeMethod(strings.ToUpper(method)) {
			return apierror.New(apierror.WriteRefused,
				"Nothing was sent: this tool only reads, so it cannot override its method with %.20q. Use a write tool.", method)
		}
	}
	if r.input.QueriesOnly {
		if err := graphql.OnlyQueries(r.outgoing(context.Background()), r.Body); err != nil {
			return apierror.New(apierror.WriteRefused,
				"Nothing was sent: %v. This tool only reads, so it sends only GraphQL queries; a mutation needs a write tool.", err)
		}
	}
	return nil
}

// overrides returns the methods that the request asks a web framework to take in place of its own.
func (r *Request) overrides(query url.Values) []string {
	methods := query["_method"]
	for _, name := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"} {
		methods = append(methods, r.Header[name]...)
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ := url.ParseQuery(string(r.Body))
		methods = append(methods, form["_method"]...)
	}
	return methods
}
