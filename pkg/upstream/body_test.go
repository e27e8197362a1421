package upstream_test

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strings"
	"testing"
)

func requestBody(mediaType, fields string) string {
	return fmt.Sprintf("requestBody: {content: {%q: {%s}}}", mediaType, fields)
}

func contentType(value string) map[string]string { return map[string]string{"Content-Type": value} }

func TestBody(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	object := requestBody("application/json", "schema: {type: object, required: [a], properties: {a: {type: string}}}")
	cases := []wireCase{
		{name: "as given", operation: object, arguments: `{"body":{"z":null,"a":5,"n":1.10,"big":9007199254740993,"t":"<é>"}}`, body: `{"z":null,"a":5,"n":1.10,"big":9007199254740993,"t":"<é>"}`, headers: contentType("application/json")},
		{name: "not encoded twice", operation: object, arguments: `{"body":"{\"a\":\"b\"}"}`, body: `{"a":"b"}`},
		{name: "a JSON string stays one", operation: requestBody("application/json", "schema: {type: string}"), arguments: `{"body":"{}"}`, body: `"{}"`},
		{name: "false", operation: requestBody("application/json", ""), arguments: `{"body":false}`, body: "false"},
		{name: "optional and absent", operation: object, headers: map[string]string{"Content-Type": "", "Content-Length": "0"}},
		{name: "on DELETE", route: "delete /x", operation: object, arguments: `{"body":{}}`, body: "{}"},
		{name: "on QUERY", route: "query /x", root: v32, operation: object, arguments: `{"body":{}}`, body: "{}"},
		{name: "fields outside body", operation: object, arguments: `{"a":"b"}`, refusal: []string{"go inside body"}},
		{name: "wrong type", operation: object, arguments: `{"body":[]}`, refusal: []string{"body must be an object"}},
		{name: "beside a parameter called body", operation: object + ", " + parameters("name: body, in: query"), arguments: `{"body":{},"body_query":1}`, target: "/x?body=1", body: "{}"},
		{name: "JSON where offered", operation: "requestBody: {content: {application/xml: {}, " + form + ": {}, application/vnd.a+json: {}}}", arguments: `{"body":{}}`, headers: contentType("application/vnd.a+json")},
		{name: "merge patch before JSON patch", operation: "requestBody: {content: {application/json-patch+json: {}, application/merge-patch+json: {}}}", arguments: `{"body":{}}`, headers: contentType("application/merge-patch+json")},
		{name: "any type", operation: requestBody("*/*", "schema: {type: object}"), arguments: `{"body":{}}`, headers: contentType("application/json")},
		{name: "form", operation: requestBody(form, ""), arguments: `{"body":{"z":"a&b+c d","l":[1,2],"o":{"k":1},"n":null,"t":true}}`, body: "z=a%26b%2Bc%20d&l=1&l=2&o=%7B%22k%22%3A1%7D&t=true", headers: contentType(form)},
		{name: "form with styles", operation: requestBody(form, "encoding: {l: {explode: false}, o: {style: deepObject}, j: {contentType: application/json}}"), arguments: `{"body":{"l":[1,2],"o":{"k":[1]},"j":[1]}}`, body: "l=1,2&o%5Bk%5D%5B0%5D=1&j=%5B1%5D"},
		{name: "text", operation: requestBody("text/markdown", ""), arguments: `{"body":"# é\n"}`, body: "# é\n", headers: contentType("text/markdown")},
		{name: "text in its charset", operation: requestBody("text/plain; charset=iso-8859-1", ""), arguments: `{"body":"é"}`, body: "\xe9"},
		{name: "text outside its charset", operation: requestBody("text/plain; charset=iso-8859-1", ""), arguments: `{"body":"語"}`, refusal: []string{"iso-8859-1"}},
		{name: "XML is text", operation: requestBody("application/xml", "schema: {type: object}"), arguments: `{"body":"<a/>"}`, body: "<a/>"},
		{name: "XML of 3.1 is no file", root: v31, operation: requestBody("application/xml", "schema: {contentMediaType: application/xml}"), arguments: `{"body":"<a/>"}`, body: "<a/>"},
		{name: "a sequence from its items", root: v32, operation: requestBody("application/json-seq", "itemSchema: {type: object}"), arguments: `{"body":[{"a": 1},{}]}`, body: "\x1e{\"a\":1}\n\x1e{}\n"},
		{name: "lines from an array", operation: requestBody("application/x-ndjson", "schema: {type: array}"), arguments: `{"body":["a",1]}`, body: "\"a\"\n1\n"},
		{name: "lines as text", operation: requestBody("application/jsonl", "schema: {type: object}"), arguments: `{"body":"[1]"}`, body: "[1]"},
		{name: "bytes", operation: requestBody("application/octet-stream", ""), arguments: `{"body":"AP8\n-"}`, body: "\x00\xff\x3e"},
		{name: "bytes of a range", operation: requestBody("image/*", ""), arguments: `{"body":"iVBORw0KGgo="}`, headers: contentType("image/png")},
		{name: "not base64", operation: requestBody("application/pdf", ""), arguments: `{"body":"a b!"}`, refusal: []string{"base64"}},
		{name: "Swagger body", root: swagger + "consumes: [application/xml, application/json]", operation: parameters("name: b, in: body, schema: {type: array}"), arguments: `{"body":[1]}`, body: "[1]", headers: contentType("application/json")},
		{name: "Swagger form", root: swagger, operation: parameters("name: a, in: formData, type: string", "name: l, in: formData, type: array"), arguments: `{"body":{"a":"b c","l":[1,2]}}`, body: "a=b%20c&l=1,2", headers: contentType(form)},
		{name: "line break in a part's name", operation: requestBody("multipart/form-data", ""), arguments: `{"body":{"a\r\nb":1}}`, refusal: []string{"line break"}},
	}
	for i := range cases {
		if cases[i].route == "" {
			cases[i].route = "post /x"
		}
	}
	runWireCases(t, cases)
}

func TestMultipart(t *testing.T) {
	const kind = "multipart/form-data"
	for _, c := range []struct {
		name, root, operation, body string
		want                        []string // name, whether it is a file, content type and content
	}{
		{
			name:      "fields and files",
			operation: requestBody(kind, "schema: {allOf: [{properties: {f: {type: array, items: {type: string, format: binary}}}}]}, encoding: {f: {contentType: 'image/png, image/gif'}}"),
			body:      `{"a\"b":"é","o":{"k":1},"l":[1,2],"f":["AP8=","aGk"]}`,
			want:      []string{`a"b false  é`, `o false application/json {"k":1}`, "l false  1", "l false  2", "f true image/png \x00\xff", "f true image/png hi"},
		},
		{
			name: "files of 3.1", root: v31, operation: requestBody(kind, "schema: {properties: {a: {}, b: {type: string, contentMediaType: image/gif}, c: {type: string, contentEncoding: base64}}}"),
			body: `{"a":"aGk=","b":"aGk=","c":"aGk="}`, want: []string{"a true application/octet-stream hi", "b true application/octet-stream hi", "c false  aGk="},
		},
		{
			name: "one file or several", operation: requestBody(kind, "schema: {properties: {f: {anyOf: [{format: binary}, {type: array, items: {format: binary}}]}}}"),
			body: `{"f":"aGk="}`, want: []string{"f true application/octet-stream hi"},
		},
		{
			name: "files under any name", operation: requestBody(kind, "schema: {properties: {note: {type: string}}, additionalProperties: {format: binary}}"),
			body: `{"note":"aGk=","f":"aGk="}`, want: []string{"note false  aGk=", "f true application/octet-stream hi"},
		},
		{
			name: "a file without a field", operation: requestBody(kind, "schema: {type: string, format: binary}"),
			body: `{"file":"aGk="}`, want: []string{"file true application/octet-stream hi"},
		},
		{
			name: "Swagger", root: swagger, operation: parameters("name: f, in: formData, type: file", "name: n, in: formData, type: integer"),
			body: `{"f":"aGk=","n":1}`, want: []string{"f true application/octet-stream hi", "n false  1"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			sent := wireCase{route: "post /x", root: c.root, operation: c.operation, arguments: `{"body":` + c.body + "}"}.run(t)
			essence, params, err := mime.ParseMediaType(sent.Header.Get("Content-Type"))
			if err != nil || essence != kind {
				t.Fatalf("content type %s: %v", essence, err)
			}
			var got []string
			reader := multipart.NewReader(strings.NewReader(sent.Body), params["boundary"])
			for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
				content, _ := io.ReadAll(part)
				got = append(got, fmt.Sprintf("%s %t %s %s", part.FormName(), part.FileName() != "", part.Header.Get("Content-Type"), content))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("parts %q, want %q", got, c.want)
			}
		})
	}
}
