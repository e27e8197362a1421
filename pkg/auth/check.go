package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/apierror"
)

// KeyVariable names the environment variable that holds the key, on servers and clients alike.
const KeyVariable = "MLOOP_INTERNAL_MCP_API_KEY"

// Admit reports whether r carries the key as a bearer token. If it does not, Admit has answered:
// 500 when the server has no usable key, and otherwise 401.
func (k *Keyring) Admit(w http.ResponseWriter, r *http.Request) bool {
	arrived := wallClock()
	keys, err := k.read(r.Context(), arrived.Add(-CacheFor))
	if err != nil {
		apierror.New(apierror.ServerMisconfigured,
			"The server cannot check keys: %v. Its operator must set %s, or check the key's secret and the permission to read it.",
			err, KeyVariable).Write(w, http.StatusInternalServerError)
		return false
	}
	if given := bearer(r); given != "" {
		if keys.accept(given) {
			return true
		}
		// The key may have been rotated since it was cached.
		if keys, err = k.read(r.Context(), arrived); err == nil && keys.accept(given) {
			return true
		}
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	apierror.New(apierror.Unauthorized,
		"The key is missing or wrong. Send the header Authorization: Bearer <key>, with the value of %s.",
		KeyVariable).Write(w, http.StatusUnauthorized)
	return false
}

func bearer(r *http.Request) string {
	values := r.Header.Values("Authorization")
	if len(values) != 1 {
		return ""
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (k Keys) accept(given string) bool {
	return same(given, k.Current) || same(given, k.Previous) && wallClock().Before(k.PreviousUntil)
}

// same compares digests, so that its time tells nothing of the key's content or length.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
