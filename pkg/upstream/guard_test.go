package upstream_test

import "testing"

func TestReadsSendNoMutation(t *testing.T) {
	const (
		query, mutation = `{"query":"{ a }"}`, `{"query":"mutation { a }"}`
		read            = "x-write: false, "
		name            = "name: name, in: path, required: true, schema: {type: string}"
	)
	body := func(mediaType string) string { return read + "requestBody: {content: {" + mediaType + ": {}}}" }
	json := body("application/json")
	in := func(place string) string {
		return json + ", " + parameters("name: query, in: "+place+", schema: {type: string}")
	}
	beside, refusal := `{"query":"mutation { a }","body":`+query+`}`, []string{"WRITE_REFUSED", "has a mutation"}
	runWireCases(t, []wireCase{
		{name: "a query", route: "post /graphql", operation: json, arguments: `{"body":` + query + `}`, body: query},
		{name: "JSON", route: "post /graphql", operation: json, arguments: `{"body":` + mutation + `}`, refusal: refusal},
		{name: "JSON in a string", route: "post /graphql", operation: json, arguments: `{"body":"{\"query\":\"mutation { a }\"}"}`, refusal: refusal},
		{name: "form", route: "post /graphql", operation: body("application/x-www-form-urlencoded"), arguments: `{"body":` + mutation + `}`, refusal: refusal},
		{name: "multipart", route: "post /graphql", operation: body("multipart/form-data"), arguments: `{"body":` + mutation + `}`, refusal: refusal},
		{name: "text", route: "post /graphql", operation: body("application/graphql"), arguments: `{"body":"mutation { a }"}`, refusal: refusal},
		{name: "bytes", route: "post /graphql", operation: body("application/octet-stream"), arguments: `{"body":"bXV0YXRpb257YX0="}`, refusal: refusal},
		{name: "the URL", route: "post /graphql", operation: in("query"), arguments: beside, refusal: refusal},
		{name: "a header", route: "post /graphql", operation: in("header"), arguments: beside, refusal: refusal},
		{name: "a cookie", route: "post /graphql", operation: in("cookie"), arguments: beside, refusal: refusal},
		{name: "an exploded object", route: "get /graphql", operation: parameters("name: any, in: query, schema: {type: object}"), arguments: `{"any":` + mutation + `}`, refusal: refusal},
		{name: "graphql in the server's path", route: "post /", root: "servers: [{url: /graphql}]", operation: json, arguments: `{"body":` + mutation + `}`, refusal: refusal},
		{name: "graphql in the base URL", route: "post /", base: "/graphql", operation: json, arguments: `{"body":` + mutation + `}`, refusal: refusal},
		{name: "graphql in an argument", route: "post /{name}", operation: json + ", " + parameters(name), arguments: `{"name":"graphql","body":` + mutation + `}`, refusal: refusal},
		{name: "a file named graphql", route: "post /{name}", operation: json + ", " + parameters(name), arguments: `{"name":"a.graphql","body":{"id":7,"query":"two words"}}`, target: "/a.graphql"},
		{name: "a write", route: "post /graphql", operation: json[len(read):], arguments: `{"body":` + mutation + `}`, body: mutation},
	})
}

func TestReadsKeepTheirMethod(t *testing.T) {
	open := parameters("name: any, in: query, schema: {type: object}")
	header := parameters("name: X-HTTP-Method-Override, in: header, schema: {type: string}")
	refusal := []string{"WRITE_REFUSED", "override"}
	cases := []wireCase{
		{name: "query", operation: open, arguments: `{"any":{"_method":"delete"}}`, refusal: refusal},
		{name: "query in upper case", operation: open, arguments: `{"any":{"_METHOD":"PUT"}}`, refusal: refusal},
		{name: "a header's name in the query", operation: open, arguments: `{"any":{"x-http-method-override":"PUT"}}`, refusal: refusal},
		{name: "header", operation: header, arguments: `{"X-HTTP-Method-Override":"DELETE"}`, refusal: refusal},
		{name: "to another read", operation: header, arguments: `{"X-HTTP-Method-Override":"HEAD"}`},
		{name: "an innocent name", operation: open, arguments: `{"any":{"method":"card"}}`, target: "/x?method=card"},
		{name: "a write", route: "post /x", operation: header, arguments: `{"X-HTTP-Method-Override":"DELETE"}`},
	}
	for _, mediaType := range []string{"application/json", "application/x-www-form-urlencoded", "multipart/form-data"} {
		cases = append(cases, wireCase{
			name: mediaType, route: "post /x", operation: "x-write: false, requestBody: {content: {" + mediaType + ": {}}}",
			arguments: `{"body":{"a":1,"_method":"DELETE"}}`, refusal: refusal,
		})
	}
	runWireCases(t, cases)
}
