package upstream_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/modernloop/v2-mcp/pkg/internal/testkit"
	"github.com/modernloop/v2-mcp/pkg/upstream"
)

const (
	swagger = `swagger: "2.0"` + "\n"
	v31     = "openapi: 3.1.0\n"
	v32     = "openapi: 3.2.0\n"
)

// A wireCase is one call of the operation in [testkit.Document].
type wireCase struct {
	name, route, operation, root, base, arguments string
	// What the API must receive, where given.
	target, body string
	headers      map[string]string
	// refusal holds words of the error, for a call that must not be sent.
	refusal []string
}

func (c wireCase) run(t *testing.T) testkit.Request {
	t.Helper()
	api := testkit.NewAPI(t)
	route := cmp.Or(c.route, "get /x")
	g := testkit.NewGateway(t, testkit.Config{
		Document: testkit.Document(route, c.operation, c.root), Upstream: upstream.Options{BaseURL: api.URL + c.base},
	})
	answer, sent := g.Call("write", "op", cmp.Or(c.arguments, "{}")), api.Take()
	if c.refusal != nil {
		if len(sent) > 0 || !answer.IsError() {
			t.Fatalf("sent %v; answer %s", sent, answer.Body)
		}
		for _, word := range c.refusal {
			if !strings.Contains(answer.Text(), word) {
				t.Errorf("the error lacks %q: %s", word, answer.Text())
			}
		}
		return testkit.Request{}
	}
	if len(sent) != 1 || answer.IsError() {
		t.Fatalf("sent %v; answer %s", sent, answer.Body)
	}
	got := sent[0]
	if method, _, _ := strings.Cut(route, " "); got.Method != strings.ToUpper(method) {
		t.Errorf("method %s, want %s", got.Method, method)
	}
	if c.target != "" && got.Target != c.target {
		t.Errorf("target %s, want %s", got.Target, c.target)
	}
	if c.body != "" && got.Body != c.body {
		t.Errorf("body %q, want %q", got.Body, c.body)
	}
	for name, want := range c.headers {
		if value := got.Header.Get(name); value != want {
			t.Errorf("%s: %q, want %q", name, value, want)
		}
	}
	return got
}

func runWireCases(t *testing.T, cases []wireCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(t) })
	}
}

func parameters(list ...string) string { return "parameters: [{" + strings.Join(list, "}, {") + "}]" }

func TestPath(t *testing.T) {
	text, number := parameters("name: id, in: path, schema: {type: string}"), parameters("name: id, in: path, schema: {type: integer}")
	runWireCases(t, []wireCase{
		{name: "escaped", route: "get /a/{id}", operation: text, arguments: `{"id":"x/y z?#ü%2F;+"}`, target: "/a/x%2Fy%20z%3F%23%C3%BC%252F%3B%2B"},
		{name: "traversal stays one segment", route: "get /a/{id}", operation: text, arguments: `{"id":"../b"}`, target: "/a/..%2Fb"},
		{name: "a value is not a template", route: "get /{a}/{b}", arguments: `{"a":"{b}","b":"c"}`, target: "/%7Bb%7D/c"},
		{name: "allowReserved keeps no slash", route: "get /a/{id}", root: v32, operation: parameters("name: id, in: path, allowReserved: true"), arguments: `{"id":"b/c?d"}`, target: "/a/b%2Fc%3Fd"},
		{name: "long integer", route: "get /a/{id}", operation: number, arguments: `{"id":123456789012345678901234567890}`, target: "/a/123456789012345678901234567890"},
		{name: "integer with an exponent", route: "get /a/{id}", operation: number, arguments: `{"id":1.2345678e+07}`, target: "/a/12345678"},
		{name: "number for a string", route: "get /a/{id}", operation: text, arguments: `{"id":1.10}`, target: "/a/1.10"},
		{name: "twice, and inside a segment", route: "get /{id}/{id}.json", operation: text, arguments: `{"id":"a"}`, target: "/a/a.json"},
		{name: "undeclared", route: "get /a/{id}", arguments: `{"id":"b"}`, target: "/a/b"},
		{name: "literal text", route: "get /a b/c%2Fd:e/é/", target: "/a%20b/c%2Fd:e/%C3%A9/"},
		{name: "fragment", route: "get /a#b", target: "/a"},
		{name: "query in the key", route: "get /a?mode=x&flag", operation: parameters("name: q, in: query"), arguments: `{"q":"y"}`, target: "/a?mode=x&flag&q=y"},
		{name: "placeholder in the key's query", route: "get /a?q={q}", operation: parameters("name: q, in: query"), arguments: `{"q":"y&z"}`, target: "/a?q=y%26z"},
		{name: "empty", route: "delete /a/{id}", operation: text, arguments: `{"id":""}`, refusal: []string{"id"}},
		{name: "dot", route: "get /a/{id}/b", operation: text, arguments: `{"id":"."}`, refusal: []string{"id"}},
		{name: "dots", route: "get /a/{id}/b", operation: text, arguments: `{"id":".."}`, refusal: []string{"id"}},
		{name: "dots in an array", route: "get /a/{id}/b", operation: parameters("name: id, in: path"), arguments: `{"id":[".."]}`, refusal: []string{"id"}},
		{name: "array of nothing", route: "get /a/{id}", operation: parameters("name: id, in: path"), arguments: `{"id":[""]}`, refusal: []string{"id"}},
		{name: "braces as text", route: "get /a/{id}", operation: parameters("name: id, in: path"), arguments: `{"id":"{}"}`, target: "/a/%7B%7D"},
		{name: "dots by a label", route: "get /a/{id}", operation: parameters("name: id, in: path, style: label"), arguments: `{"id":["."]}`, refusal: []string{"id"}},
	})
}

func TestBasePath(t *testing.T) {
	runWireCases(t, []wireCase{
		{name: "absolute", root: "servers: [{url: 'https://api.invalid:8443/v2/'}, {url: /other}]", target: "/v2/x"},
		{name: "variables", root: "servers: [{url: '{s}://{h}/{v}', variables: {s: {default: https}, v: {default: 3}}}]", target: "/3/x"},
		{name: "whole URL in a variable", root: "servers: [{url: '{u}/b', variables: {u: {default: 'https://api.invalid/a'}}}]", target: "/a/b/x"},
		{name: "no scheme", root: "servers: [{url: api.invalid/v1}]", target: "/v1/x"},
		{name: "same scheme", root: "servers: [{url: //api.invalid/v1}]", target: "/v1/x"},
		{name: "relative", root: "servers: [{url: v1.2}]", target: "/v1.2/x"},
		{name: "dot", root: "servers: [{url: ./api}]", target: "/api/x"},
		{name: "the operation's is nearest", root: "servers: [{url: /far}]", operation: "servers: [{url: /near}]", target: "/near/x"},
		{name: "an empty list is none", root: "servers: [{url: /far}]", operation: "servers: []", target: "/far/x"},
		{name: "replaced", root: "servers: [{url: /v2}]", base: "/stage/v3/", target: "/stage/v3/x"},
		{name: "a bare slash replaces nothing", root: "servers: [{url: /v2}]", base: "/", target: "/v2/x"},
		{name: "Swagger", root: swagger + "host: api.invalid\nbasePath: /api/", target: "/api/x"},
		{name: "variable without a default", root: "servers: [{url: '/{tenant}'}]", refusal: []string{"V2_API_BASE_URL"}},
	})
}

func TestQuery(t *testing.T) {
	list := func(format string) string {
		return parameters("name: a, in: query, type: array, items: {type: integer}, collectionFormat: " + format)
	}
	runWireCases(t, []wireCase{
		{name: "delimiters in a value", operation: parameters("name: q, in: query"), arguments: `{"q":"a+b &c=d#"}`, target: "/x?q=a%2Bb%20%26c%3Dd%23"},
		{name: "allowReserved", operation: parameters("name: q, in: query, allowReserved: true"), arguments: `{"q":"a/b:c%20d&e#f+%"}`, target: "/x?q=a/b:c%20d%26e%23f%2B%25"},
		{
			name: "null, false, zero and empty", arguments: `{"a":null,"b":false,"c":0,"d":"","e":[]}`, target: "/x?b=false&c=0&d=",
			operation: parameters("name: a, in: query", "name: b, in: query", "name: c, in: query", "name: d, in: query", "name: e, in: query", "name: f, in: query, schema: {default: 1}"),
		},
		{name: "nested deepObject", operation: parameters("name: f, in: query, style: deepObject"), arguments: `{"f":{"b":{"c":[1,{"d":true}]},"a":null}}`, target: "/x?f%5Bb%5D%5Bc%5D%5B0%5D=1&f%5Bb%5D%5Bc%5D%5B1%5D%5Bd%5D=true"},
		{name: "content", operation: parameters("name: w, in: query, content: {application/json: {}}"), arguments: `{"w":{"z": 1.0, "a": "b"}}`, target: "/x?w=%7B%22z%22%3A1.0%2C%22a%22%3A%22b%22%7D"},
		{name: "text content", operation: parameters("name: w, in: query, content: {text/plain: {}}"), arguments: `{"w":"a b"}`, target: "/x?w=a%20b"},
		{name: "the whole query", root: v32, operation: parameters("name: all, in: querystring, content: {application/x-www-form-urlencoded: {schema: {type: object}}}"), arguments: `{"all":{"a":1,"b":"c d"}}`, target: "/x?a=1&b=c%20d"},
		{name: "aliases", operation: parameters("name: 'ids[]', in: query", "name: $top, in: query", "name: 'at<', in: query"), arguments: `{"ids":[1,2],"top":3,"at_lt":4}`, target: "/x?ids%5B%5D=1&ids%5B%5D=2&%24top=3&at%3C=4"},
		{name: "one name in two places", route: "get /{id}", operation: parameters("name: id, in: query", "name: id, in: path"), arguments: `{"id":"a","id_query":"b"}`, target: "/a?id=b"},
		{name: "csv by default", root: swagger, operation: parameters("name: a, in: query, type: array"), arguments: `{"a":[1,2]}`, target: "/x?a=1,2"},
		{name: "multi", root: swagger, operation: list("multi"), arguments: `{"a":[1,2]}`, target: "/x?a=1&a=2"},
		{name: "ssv", root: swagger, operation: list("ssv"), arguments: `{"a":[1,2]}`, target: "/x?a=1%202"},
		{name: "tsv", root: swagger, operation: list("tsv"), arguments: `{"a":[1,2]}`, target: "/x?a=1%092"},
		{name: "pipes", root: swagger, operation: list("pipes"), arguments: `{"a":[1,2]}`, target: "/x?a=1%7C2"},
		{name: "an item with its delimiter", operation: parameters("name: a, in: query, style: pipeDelimited"), arguments: `{"a":["b|c"]}`, refusal: []string{"two items"}},
		{name: "an object cannot replace the key's query", route: "get /a?op=list", operation: parameters("name: f, in: query"), arguments: `{"f":{"op":"drop"}}`, refusal: []string{"op"}},
	})
}

func TestHeadersAndCookies(t *testing.T) {
	runWireCases(t, []wireCase{
		{name: "not percent-encoded", operation: parameters("name: X-A, in: header"), arguments: `{"X-A":["a b","c/%"]}`, headers: map[string]string{"X-A": "a b,c/%"}},
		{name: "an empty list", operation: parameters("name: User-Agent, in: header"), arguments: `{"User-Agent":[]}`, headers: map[string]string{"User-Agent": "v2-mcp"}},
		{name: "cookies", operation: parameters("name: a, in: cookie", "name: b, in: cookie"), arguments: `{"a":"x; y=z","b":[1,2]}`, headers: map[string]string{"Cookie": "a=x%3B%20y%3Dz; b=1; b=2"}},
		{name: "cookie style", root: v32, operation: parameters("name: a, in: cookie, style: cookie"), arguments: `{"a":"x/y="}`, headers: map[string]string{"Cookie": "a=x/y="}},
		{name: "cookie style with a semicolon", root: v32, operation: parameters("name: a, in: cookie, style: cookie"), arguments: `{"a":"x; b=y"}`, refusal: []string{"semicolon"}},
		{name: "line break", operation: parameters("name: X-A, in: header"), arguments: `{"X-A":"a\r\nX-B: b"}`, refusal: []string{"X-A", "line break"}},
		{name: "reserved", operation: parameters("name: authorization, in: header"), arguments: `{"authorization":"a"}`, refusal: []string{"no argument authorization"}},
		{
			name: "Accept has JSON first, and only successes", headers: map[string]string{"Accept": "application/json, application/hal+json, text/csv"},
			operation: "responses: {200: {content: {text/csv: {}, application/hal+json: {}}}, 2XX: {$ref: '#/components/responses/r'}, 404: {content: {text/html: {}}}}",
			root:      "components: {responses: {r: {content: {application/json: {}}}}}",
		},
		{name: "Accept from produces", root: swagger + "produces: [application/xml]", headers: map[string]string{"Accept": "application/xml"}},
		{name: "a broken response is no obstacle", operation: "responses: {200: {$ref: '#/gone'}}", target: "/x"},
	})
}

func TestArguments(t *testing.T) {
	operation := parameters(
		"name: size, in: query, required: true, schema: {type: integer}",
		"name: draft, in: query, schema: {type: boolean}",
		"name: state, in: query, schema: {enum: [open, shut]}",
		"name: level, in: query, schema: {type: number, enum: [1, 2.5]}",
		"name: ids, in: query, schema: {type: array, items: {type: integer}}",
		"name: maybe, in: query, schema: {anyOf: [{enum: [a]}, {type: 'null'}]}",
		"name: sort, in: query, schema: {type: string, oneOf: [{const: new}, {const: 1}]}",
	)
	cases := []wireCase{
		{name: "string forms", arguments: `{"size":"7","draft":"true","level":"2.50","ids":"[1,\"2\"]"}`, target: "/x?size=7&draft=true&level=2.50&ids=1&ids=2"},
		{name: "all of them as a string", arguments: `"{\"size\":7}"`, target: "/x?size=7"},
		{name: "missing", arguments: `{"size":null}`, refusal: []string{"size is required, as an integer"}},
		{name: "fraction", arguments: `{"size":1.5}`, refusal: []string{"size must be an integer, not 1.5"}},
		{name: "a code is no number", arguments: `{"size":"007"}`, refusal: []string{"size must be an integer"}},
		{name: "huge exponent", arguments: `{"size":1e999999999}`, refusal: []string{"size must be an integer"}},
		{name: "item", arguments: `{"size":1,"ids":["a"]}`, refusal: []string{"each item of ids must be an integer"}},
		{name: "optional enum", arguments: `{"size":1,"maybe":"b"}`, refusal: []string{"maybe must be one of"}},
		{name: "enum of consts", arguments: `{"size":1,"sort":"old"}`, refusal: []string{"sort must be one of", "new"}},
		{name: "one of the consts", arguments: `{"size":1,"sort":"1"}`, target: "/x?size=1&sort=1"},
		{name: "every fault at once", arguments: `{"stat":1,"draft":"yes","state":"Open"}`, refusal: []string{"no argument stat", "size is required", "draft must be a boolean", "open", "shut"}},
		{name: "no object", arguments: `[1]`, refusal: []string{"JSON object"}},
	}
	for i := range cases {
		cases[i].operation = operation
	}
	runWireCases(t, cases)
}
