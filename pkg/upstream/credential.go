package upstream

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/catalog"
)

// token returns what to send as the credential, or "" if nothing is configured.
func (c *Client) token(ctx context.Context) (string, error) {
	if c.options.Token == nil {
		return "", nil
	}
	token, err := c.options.Token.Current(ctx)
	if err == nil && !httpguts.ValidHeaderFieldValue(token) {
		err = errors.New("it has a line break or a control character")
	}
	if err != nil {
		return "", apierror.New(apierror.ServerMisconfigured,
			"Nothing was sent: the token for the API is not usable (%v). The operator must set it again.", err)
	}
	return token, nil
}

func authorize(r *http.Request, credential catalog.Credential, token string) {
	if token == "" {
		return
	}
	switch credential.Carrier {
	case catalog.Bearer:
		// A token with a space brings its own scheme, as in "token abc".
		if !strings.Contains(token, " ") {
			token = "Bearer " + token
		}
		r.Header.Set("Authorization", token)
	case catalog.HeaderKey:
		r.Header.Set(credential.Name, token)
	case catalog.Basic:
		r.Header.Set("Authorization", "Basic "+basic(token))
	case catalog.CookieKey:
		addCookie(r.Header, credential.Name+"="+token)
	case catalog.QueryKey:
		if !r.URL.Query().Has(credential.Name) { // A redirect may have kept it.
			r.URL.RawQuery = addToQuery(r.URL.RawQuery, escapeAll(credential.Name)+"="+escapeAll(token))
		}
	case catalog.Anonymous:
	}
}

// basic encodes user:password. A token alone is a user with no password, as APIs with keys expect.
func basic(token string) string {
	if !strings.Contains(token, ":") {
		token += ":"
	}
	return base64.StdEncoding.EncodeToString([]byte(token))
}

// secrets returns every text that would give a key or a token away.
func (c *Client) secrets() []string {
	secrets := c.options.Hide.Known()
	for _, token := range c.options.Token.Known() {
		if token == "" {
			continue
		}
		secrets = append(secrets, token, strings.TrimRight(basic(token), "="))
		if at := strings.IndexAny(token, ": "); at >= 0 && len(token)-at > 4 { // a password, or the token after its scheme
			secrets = append(secrets, token[at+1:])
		}
		for part := range strings.FieldsFuncSeq(token, func(r rune) bool { return strings.ContainsRune(`: =,"`, r) }) {
			if looksLikeKey(part) {
				secrets = append(secrets, part)
			}
		}
	}
	return slices.Compact(secrets)
}

// looksLikeKey tells the key in "key:X" or "Token token=key" from a user's name or address,
// which replies hold for good reason.
func looksLikeKey(part string) bool {
	return len(part) >= 16 && strings.ContainsAny(part, "0123456789") && !strings.Contains(part, "@")
}

// Redact hides keys and tokens in data.
func (c *Client) Redact(data []byte) []byte { return auth.Redact(data, c.secrets()...) }

// Preview returns the request as it would be sent, with a mark in place of the credential.
func (c *Client) Preview(r *Request) *http.Request {
	const standIn = "REDACTED"
	out := r.outgoing(context.Background())
	out.Header = out.Header.Clone()
	if c.options.Token != nil {
		authorize(out, r.input.Credential, standIn)
		if r.input.Credential.Carrier == catalog.Basic {
			out.Header.Set("Authorization", "Basic "+standIn)
		}
	}
	return out
}
