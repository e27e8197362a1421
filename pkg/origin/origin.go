// Package origin judges the addresses that a key may be sent to.
package origin

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// AllowHTTPVariable is the environment variable that permits plain HTTP beyond this machine.
const AllowHTTPVariable = "V2_ALLOW_HTTP"

// ParseBase checks the base URL of an API. Its errors follow the name of the setting,
// and do not repeat the address, which may hold a credential.
func ParseBase(address string, allowHTTP bool) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("must be a URL that starts with https:// or http://")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("must have no user, query or fragment; a credential belongs in its own variable")
	case base.Scheme == "http" && !allowHTTP && !IsLoopback(base) && base.Hostname() != "host.docker.internal":
		return nil, fmt.Errorf("is plain HTTP to %s, which others could read; use https://, or set %s=true", base.Hostname(), AllowHTTPVariable)
	}
	return base, nil
}

// IsLoopback reports whether the URL's host is this machine.
func IsLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// Same reports whether two URLs have one scheme, host and port.
func Same(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}
