package live

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/broker"
	"github.com/modernloop/v2-mcp/pkg/catalog"
)

// target returns the vendor's URL for a call. Its path is written anew from the template, so that
// a value can neither climb out of its place nor start a query.
func (b *Backend) target(base *url.URL, template string, call *broker.Call) (*url.URL, *broker.Failure) {
	path := strings.TrimSuffix(base.EscapedPath(), "/")
	for literal, name := range catalog.Pieces(cmp.Or(call.Operation.Field("x-vendor-path").Text(), template)) {
		if path += literal; name == "" {
			continue
		}
		segments := []string{call.PathValues[name]}
		if b.multiSegment(call.Operation, name) {
			segments = strings.Split(segments[0], "/")
		}
		for i, segment := range segments {
			if segment == "" || segment == "." || segment == ".." {
				return nil, broker.Fail(http.StatusBadRequest, apierror.InvalidArguments,
					`Nothing was sent: %s must have no empty, "." or ".." segment, and so no slash at either end.`, name)
			}
			segments[i] = url.PathEscape(segment)
		}
		path += strings.Join(segments, "/")
	}
	decoded, err := url.PathUnescape(path)
	if err != nil {
		return nil, broker.Fail(http.StatusInternalServerError, apierror.ServerMisconfigured,
			"Nothing was sent: the document's path for %s is no valid URL path. The broker's operator must correct it.", call.Operation.Name)
	}
	return &url.URL{Scheme: base.Scheme, Host: base.Host, Path: decoded, RawPath: path, RawQuery: call.Request.URL.RawQuery}, nil
}

// multiSegment reports whether the slashes in a path parameter, such as a file's path, are the vendor's too.
func (b *Backend) multiSegment(op *catalog.Operation, name string) bool {
	item, _ := b.doc.Follow(b.doc.Root.Get("paths").Get(op.Path)) // An operation with a broken reference has no route.
	for _, parameter := range slices.Concat(op.Field("parameters").List(), item.Get("parameters").List()) {
		if parameter, _ = b.doc.Follow(parameter); parameter.Get("in").Text() == catalog.InPath && parameter.Get("name").Text() == name {
			return parameter.Get("x-multi-segment").Value().Bool()
		}
	}
	return false
}
