// Package clientconfig writes a server's entry in the format of each MCP client.
// An entry names the variable that holds a key, and never has its value.
package clientconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modernloop/v2-mcp/pkg/auth"
)

// A Server is reached at URL or, without one, started as Command.
type Server struct {
	Name string
	URL  string

	Command string
	Args    []string
	Env     map[string]string
	// Secret is the variable that the client passes on to Command from its own environment.
	Secret string
}

// An Entry is text to paste into a file.
type Entry struct {
	Client string `json:"client"`
	File   string `json:"file"`
	Text   string `json:"entry"`
}

// Clients returns the names that [For] takes.
func Clients() []string { return []string{"codex", "claude", "cursor", "vscode"} }

// For returns the entry for one client.
func For(client string, s Server) (Entry, error) {
	if s.Name == "" || strings.Trim(strings.ToLower(s.Name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return Entry{}, errors.New("the server's name must be made of letters, digits, _ and -")
	}
	switch client {
	case "codex":
		return Entry{client, "~/.codex/config.toml", s.toml()}, nil
	case "claude":
		return Entry{client, ".mcp.json in your project", s.json("mcpServers", "${%s}")}, nil
	case "cursor":
		return Entry{client, "~/.cursor/mcp.json", s.json("mcpServers", "${env:%s}")}, nil
	case "vscode":
		return Entry{client, ".vscode/mcp.json in your project", s.json("servers", "${env:%s}")}, nil
	}
	return Entry{}, fmt.Errorf("the client %q is unknown; valid are %s", client, strings.Join(Clients(), ", "))
}

// toml relies on JSON's strings and arrays being TOML's too.
func (s Server) toml() string {
	lines := []string{"[mcp_servers." + s.Name + "]"}
	if s.URL != "" {
		lines = append(lines, "url = "+encode(s.URL, ""), "bearer_token_env_var = "+encode(auth.KeyVariable, ""))
	} else {
		var env []string
		for _, name := range slices.Sorted(maps.Keys(s.Env)) {
			env = append(env, name+" = "+encode(s.Env[name], ""))
		}
		lines = append(lines, "command = "+encode(s.Command, ""), "args = "+encode(s.Args, ""),
			"env = { "+strings.Join(env, ", ")+" }", "env_vars = "+encode([]string{s.Secret}, ""))
	}
	// Without required, Codex starts its first turn after a second, with or without our tools, and hides a 400 or 401.
	return strings.Join(append(lines, `default_tools_approval_mode = "writes"`, "required = true", ""), "\n")
}

// json returns the entry under section. The format turns a variable's name into the client's reference to it.
func (s Server) json(section, reference string) string {
	type entry struct {
		Type    string            `json:"type"`
		URL     string            `json:"url,omitempty"`
		Headers map[string]string `json:"headers,omitempty"`
		Command string            `json:"command,omitempty"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
	}
	e := entry{Type: "http", URL: s.URL, Headers: map[string]string{"Authorization": "Bearer " + fmt.Sprintf(reference, auth.KeyVariable)}}
	if s.URL == "" {
		e = entry{Type: "stdio", Command: s.Command, Args: s.Args, Env: map[string]string{s.Secret: fmt.Sprintf(reference, s.Secret)}}
		maps.Copy(e.Env, s.Env)
	}
	return encode(map[string]map[string]entry{section: {s.Name: e}}, "  ") + "\n"
}

func encode[T any](value T, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // Strings always encode.
	return strings.TrimSpace(out.String())
}
