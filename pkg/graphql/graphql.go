// Package graphql tells a GraphQL request that only reads from one that might write.
package graphql

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

const (
	// maxTokens bounds the parser's time and stack. An introspection query has under 500 tokens.
	maxTokens = 50_000
	// maxWrapping bounds how deep envelopes are searched for a document.
	maxWrapping = 8
)

// IsEndpoint reports whether a URL path ends in graphql, with or without a file extension.
func IsEndpoint(urlPath string) bool {
	last := strings.ToLower(path.Base(urlPath))
	return strings.HasSuffix(last, "graphql") || strings.HasSuffix(strings.TrimSuffix(last, path.Ext(last)), "graphql")
}

// OnlyQueries returns an error unless every GraphQL document in the request parses and holds only
// queries. Servers differ in where they look and in which of two copies they take, so it checks
// them all: the URL, the headers, and a JSON, form, multipart or plain body.
func OnlyQueries(r *http.Request, body []byte) error {
	var s survey
	s.form(r.URL.RawQuery)
	for _, values := range r.Header {
		for _, value := range values {
			s.stray(value, 0)
		}
	}
	if len(body) > 0 {
		s.body(r.Header.Get("Content-Type"), body)
	}
	if s.err == nil && (s.emptyBatch || s.documents == 0 && (len(body) > 0 || r.Method != http.MethodGet)) {
		return errors.New(`the request has no GraphQL document under "query"`)
	}
	return s.err
}

// A survey counts the documents of a request and keeps the first objection.
type survey struct {
	documents  int
	emptyBatch bool // a member of a batch has no document
	err        error
}

func (s *survey) object(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *survey) body(contentType string, body []byte) {
	mediaType, params, _ := mime.ParseMediaType(contentType)
	switch {
	case mediaType == "application/x-www-form-urlencoded":
		s.form(string(body))
	case strings.HasPrefix(mediaType, "multipart/"):
		s.parts(multipart.NewReader(bytes.NewReader(body), params["boundary"]))
	case gjson.ValidBytes(body):
		s.json(gjson.ParseBytes(body), 0)
	default:
		s.document(string(body))
	}
}

func (s *survey) form(encoded string) {
	values, err := url.ParseQuery(encoded)
	if err != nil {
		s.object("the request cannot be decoded: %w", err)
	}
	for name, list := range values {
		for _, value := range list {
			s.field(name, gjson.Result{Type: gjson.String, Str: value}, 0)
		}
	}
}

func (s *survey) parts(reader *multipart.Reader) {
	for {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a body that was cut short.
			return
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if err != nil {
			s.object("the request cannot be decoded: %w", err)
			return
		}
		s.field(part.FormName(), gjson.Result{Type: gjson.String, Str: string(value)}, 0)
	}
}

func (s *survey) json(value gjson.Result, depth int) {
	switch {
	case depth > maxWrapping:
		s.object("the request is nested too deeply to check")
	case value.IsObject():
		for name, member := range value.ForEach {
			s.field(name.Str, member, depth)
		}
	case value.IsArray():
		for _, member := range value.ForEach {
			before := s.documents
			s.json(member, depth+1)
			s.emptyBatch = s.emptyBatch || depth == 0 && s.documents == before
		}
	case depth == 0:
		s.document(value.String())
	default:
		s.stray(value.Str, depth)
	}
}

func (s *survey) field(name string, value gjson.Result, depth int) {
	// Some servers read names without regard to case, and some read query[] as query.
	name, inner, _ := strings.Cut(strings.ToLower(name), "[")
	switch strings.ReplaceAll(name, "_", "") {
	case "variables", "operationname":
	case "query":
		if value.Type != gjson.String {
			s.object(`"query" must be a string`)
		}
		s.document(value.Str)
	case "id", "queryid", "documentid", "docid", "operationid", "persistedquery":
		if value.Type != gjson.Null {
			s.object("%q names a stored operation, whose text cannot be checked", name)
		}
	default:
		if strings.HasPrefix(inner, "persistedquery") {
			s.field("persistedquery", value, depth)
		}
		s.json(value, depth+1)
	}
}

// stray checks text that need not be a document, in case the server takes it for one.
func (s *survey) stray(text string, depth int) {
	if value := gjson.Parse(text); value.Type == gjson.JSON && gjson.Valid(text) {
		s.json(value, depth+1)
	} else if strings.Contains(text, "{") && (strings.Contains(text, "mutation") || strings.Contains(text, "subscription")) {
		s.document(text)
	}
}

func (s *survey) document(text string) {
	s.documents++
	parsed, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, maxTokens)
	if err != nil {
		s.object("the GraphQL document does not parse: %w", err)
		return
	}
	if len(parsed.Operations) == 0 {
		s.object("the GraphQL document has no query")
	}
	for _, operation := range parsed.Operations {
		if operation.Operation != ast.Query {
			s.object("the GraphQL document has a %s", operation.Operation)
		}
	}
}
