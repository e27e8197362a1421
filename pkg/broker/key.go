package broker

import (
	"net/http"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/catalog"
)

// admit checks the key, and has answered if it reports false. call is nil if r names no operation.
func (h *handler) admit(w http.ResponseWriter, r *http.Request, call *Call) bool {
	if h.DocumentSecurity && call != nil {
		if call.Input.Credential.Carrier == catalog.Anonymous {
			return true
		}
		if key := carried(r, call.Input.Credential); key != "" {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+key)
		}
	}
	return h.Key.Admit(w, r)
}

// carried returns the key that r holds in a place other than a bearer token, or "".
func carried(r *http.Request, credential catalog.Credential) string {
	switch credential.Carrier {
	case catalog.HeaderKey:
		return r.Header.Get(credential.Name)
	case catalog.QueryKey:
		return r.URL.Query().Get(credential.Name)
	case catalog.CookieKey:
		if cookie, err := r.Cookie(credential.Name); err == nil {
			return cookie.Value
		}
	case catalog.Basic:
		user, password, _ := r.BasicAuth()
		return strings.TrimSuffix(user+":"+password, ":")
	}
	return ""
}
