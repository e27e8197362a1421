package auth_test

import (
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/modernloop/v2-mcp/pkg/auth"
)

func TestRedactEverySpelling(t *testing.T) {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted[1 : len(quoted)-1])
	}
	for _, secret := range []string{"plainsecret0123", `a/b+c=d&e<f>"g\h`, "user name:pässword😀", "xoxb-12-ab.cd_ef"} {
		for name, spelling := range map[string]string{
			"as it is": secret, "JSON": quote(secret), "JSON in JSON": quote(quote(secret)), "HTML": html.EscapeString(secret),
			"JSON with escaped slashes": strings.ReplaceAll(quote(secret), "/", `\/`),
			"JSON in ASCII":             strings.NewReplacer("ä", `\u00E4`, "😀", `\ud83d\ude00`).Replace(quote(secret)),
			"query":                     url.QueryEscape(secret), "path": url.PathEscape(secret), "path in a query": url.QueryEscape(url.PathEscape(secret)),
			"query in a query": url.QueryEscape(url.QueryEscape(secret)), "path in JSON": quote(url.PathEscape(secret)),
		} {
			if got := auth.RedactText("("+spelling+" "+spelling+")", "", "other-secret", secret); got != "([redacted] [redacted])" {
				t.Errorf("%s, %s: got %s", secret, name, got)
			}
		}
	}
}

func TestRedactLeavesOtherText(t *testing.T) {
	for _, tt := range []struct{ text, secret, want string }{
		{"the developer's dev key", "dev", "the developer's [redacted] key"},
		{"xplainsecret0123x", "plainsecret0123", "x[redacted]x"},
		{"PLAINSECRET0123 plainsecret012", "plainsecret0123", "PLAINSECRET0123 plainsecret012"},
		{"abcdefghXij", "abcdefgh.ij", "abcdefghXij"},
		{"text", "\xff(", "text"},
	} {
		if got := auth.RedactText(tt.text, tt.secret); got != tt.want {
			t.Errorf("%q in %q: got %q, want %q", tt.secret, tt.text, got, tt.want)
		}
	}
}
