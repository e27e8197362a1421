// Package settings reads the environment variables that the gateway and the broker share.
package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/origin"
)

// ReadOnlyVariable turns writes off for a whole deployment.
const ReadOnlyVariable = "V2_READ_ONLY"

// An Environment is where a process finds its settings.
type Environment struct {
	// Getenv is os.Getenv, outside tests.
	Getenv func(string) string
	// Secret reads one field of a stored secret. It is nil in programs that do not link AWS's client.
	Secret func(id, field string) auth.Source
}

// Common holds the settings of every server.
type Common struct {
	// Key is what clients must send. It is nil if none is configured.
	Key *auth.Keyring
	// ReadOnly turns writes off.
	ReadOnly bool
	// AllowHTTP permits plain HTTP to other machines.
	AllowHTTP bool
}

// Common reads the settings of every server.
func (e Environment) Common() (c Common, err error) {
	c.Key = e.Keyring(auth.KeyVariable, "V2_KEY_SECRET_ID")
	if c.ReadOnly, err = e.Switch(ReadOnlyVariable); err != nil {
		return c, err
	}
	c.AllowHTTP, err = e.Switch(origin.AllowHTTPVariable)
	return c, err
}

// Keyring returns the value of variable or, without one, the stored secret that idVariable names.
// With neither it returns nil.
func (e Environment) Keyring(variable, idVariable string) *auth.Keyring {
	if fixed := auth.Static(e.Getenv(variable)); fixed != nil {
		return fixed
	}
	if id := strings.TrimSpace(e.Getenv(idVariable)); id != "" && e.Secret != nil {
		return auth.Cached(e.Secret(id, variable))
	}
	return nil
}

// Switch reads a variable that is true or false, and false if unset. A misspelling is an error,
// since taking it for false could leave writes on.
func (e Environment) Switch(name string) (bool, error) {
	text := strings.TrimSpace(e.Getenv(name))
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, fmt.Errorf("%s must be true or false", name)
	}
	return on, nil
}
