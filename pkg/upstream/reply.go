package upstream

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/mediatype"
)

var errTooLarge = errors.New("the reply is too large")

// A Reply is the API's whole answer, with secrets hidden.
type Reply struct {
	Status int
	// MediaType has no parameters.
	MediaType string
	// Kind is JSON (by the API's word), Text or Bytes. Unless it is Bytes, Body is UTF-8.
	Kind mediatype.Kind
	Body []byte
	// Location and RetryAfter are those headers, and NextPage the target of a Link with rel="next".
	Location, RetryAfter, NextPage string
}

func read(response *http.Response, secrets []string) (*Reply, error) {
	body, err := readBody(response, secrets)
	if err != nil {
		return nil, err
	}
	hide := func(text string) string { return auth.RedactText(text, secrets...) }
	contentType := withXMLCharset(response.Header.Get("Content-Type"), body)
	reply := &Reply{
		Status: response.StatusCode, Location: hide(response.Header.Get("Location")),
		RetryAfter: hide(response.Header.Get("Retry-After")), NextPage: nextPage(hide(strings.Join(response.Header["Link"], ","))),
	}
	if reply.MediaType, reply.Kind = classify(hide(contentType), body); reply.Kind != mediatype.Bytes {
		if body, err = decodeText(body, contentType); err != nil {
			return nil, err
		}
	}
	reply.Body = auth.Redact(body, secrets...)
	return reply, nil
}

func readBody(response *http.Response, secrets []string) ([]byte, error) {
	// The length and coding in a reply to HEAD are those of a body that is not sent.
	if response.ContentLength == 0 || response.Request.Method == http.MethodHead {
		return nil, nil
	}
	if response.ContentLength > MaxReply {
		return nil, errTooLarge
	}
	// net/http asks for gzip and undoes it, but some servers compress in another way unasked.
	var body io.Reader = response.Body
	var err error
	switch coding := response.Header.Get("Content-Encoding"); strings.ToLower(coding) {
	case "", "identity", "none", "utf-8":
	case "gzip", "x-gzip":
		body, err = gzip.NewReader(body)
	case "deflate":
		body, err = zlib.NewReader(body)
	default:
		err = fmt.Errorf("it is compressed as %.20s, which was not asked for", auth.RedactText(coding, secrets...))
	}
	if err != nil {
		return nil, err
	}
	data, err := readAll(io.LimitReader(body, MaxReply+1), response.ContentLength)
	if err == nil && len(data) > MaxReply {
		err = errTooLarge
	}
	return data, err
}

// readAll makes one allocation if the size is known. If not, io.ReadAll wastes less than a growing buffer.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size < 0 {
		return io.ReadAll(r)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(r)
	return buffer.Bytes(), err
}

// classify goes by the content type, and by the bytes only where that does not tell.
func classify(contentType string, body []byte) (string, mediatype.Kind) {
	essence, kind := mediatype.Essence(contentType), mediatype.KindOf(contentType)
	labelled := kind == mediatype.JSON || kind == mediatype.Text
	if labelled && (bytes.IndexByte(body[:min(len(body), 512)], 0) < 0 || utf8.Valid(body) || charset(contentType) != encoding.Nop) {
		return essence, kind
	}
	sniffed := mediatype.Essence(http.DetectContentType(body))
	vague := essence == "" || kind != mediatype.Bytes || strings.Contains(contentType, "charset=") ||
		strings.HasPrefix(essence, "application/vnd.") || strings.HasPrefix(essence, "application/x-")
	switch {
	case labelled && strings.HasPrefix(sniffed, "text/"): // UTF-16, by its byte-order mark
		return essence, kind
	case labelled: // A download may come under a framework's default type, and reading it as text would destroy it.
		return sniffed, mediatype.Bytes
	case !vague || !strings.HasPrefix(sniffed, "text/") || !utf8.Valid(body) && charset(contentType) == encoding.Nop:
		return cmp.Or(essence, sniffed), mediatype.Bytes
	case essence == "":
		return sniffed, mediatype.JSON // Text that does not parse is shown as text all the same.
	default:
		return essence, mediatype.Text
	}
}

// withXMLCharset adds to a content type without a charset the one that an XML body declares itself.
func withXMLCharset(contentType string, body []byte) string {
	if !bytes.HasPrefix(body, []byte("<?xml")) || !strings.HasSuffix(contentType, "xml") || utf8.Valid(body) {
		return contentType
	}
	if found := regexp.MustCompile(`^[^>]*encoding=["']([\w-]+)`).FindSubmatch(body); found != nil {
		return contentType + "; charset=" + string(found[1])
	}
	return contentType
}

// charset returns the encoding that a media type declares. For UTF-8, or none, it changes nothing.
func charset(mediaType string) encoding.Encoding {
	_, params, _ := mime.ParseMediaType(mediaType)
	declared, err := htmlindex.Get(params["charset"])
	if err != nil || declared == unicode.UTF8 {
		return encoding.Nop
	}
	return declared
}

func decodeText(body []byte, contentType string) ([]byte, error) {
	declared := charset(contentType)
	if declared == encoding.Nop && len(body) > 0 && body[0] < utf8.RuneSelf {
		return body, nil // Nearly every reply: nothing to decode and no byte-order mark, so no copy.
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), body)
	return text, err
}

// nextPage finds rel="next" in Link headers. A URL may hold commas, so links are cut at their brackets.
func nextPage(links string) string {
	for link := range strings.SplitSeq(links, "<") {
		target, params, _ := strings.Cut(link, ">")
		_, attributes, _ := mime.ParseMediaType("link" + strings.TrimRight(params, ", \t"))
		if slices.Contains(strings.Fields(strings.ToLower(attributes["rel"])), "next") {
			return target
		}
	}
	return ""
}
