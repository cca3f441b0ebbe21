// Package tools looks up facts outside a case, through the read-only HTTP
// endpoints, SQL queries, MCP tools and Go functions that a playbook declares.
//
// A caller supplies only typed arguments: never a host, a command or SQL text.
package tools

import (
	"maps"
	"slices"
	"time"

	"github.com/gavel/gavel/pkg/gate"
)

const (
	defaultTimeout  = 10 * time.Second
	defaultMaxBytes = 8 << 10
	highestMaxBytes = 32 << 10

	driverSQLite   = "sqlite"
	driverPostgres = "postgres"
)

// Spec declares one tool. Exactly one of HTTP, SQL, MCP and Func is set.
type Spec struct {
	// Description tells a model what the tool finds.
	Description string         `json:"description,omitempty"`
	Args        map[string]Arg `json:"args,omitempty"`
	HTTP        *HTTP          `json:"http,omitempty"`
	SQL         *SQL           `json:"sql,omitempty"`
	MCP         *MCP           `json:"mcp,omitempty"`
	// Func names a function of the program that embeds Gavel.
	Func string `json:"func,omitempty"`
	// Timeout bounds a call, waiting and connecting included. Zero means 10 seconds.
	Timeout time.Duration `json:"timeout,omitempty"`
	// MaxBytes bounds a result, up to 32 KiB. Zero means 8 KiB.
	MaxBytes int `json:"max_bytes,omitempty"`
}

// Arg declares one argument, of any type but list and object.
type Arg struct {
	gate.Field `json:",inline"`
	// From is the dotted path of a fact that supplies the value, so that no model chooses it.
	From string `json:"from,omitempty"`
}

// HTTP is a GET request.
type HTTP struct {
	// URL may hold {name} placeholders in its path and its query values.
	// With URLEnv it starts at the path.
	URL string `json:"url,omitempty"`
	// URLEnv names the variable that holds the base URL.
	URLEnv string `json:"url_env,omitempty"`
	// HeadersEnv maps a header to the variable that holds its whole value.
	HeadersEnv map[string]string `json:"headers_env,omitempty"`
	// NotFound is text that a 404 holds only when the record does not exist. Any other 404 is an error.
	NotFound string `json:"not_found,omitempty"`
}

// SQL is one read-only statement.
type SQL struct {
	// Driver is sqlite or postgres.
	Driver string `json:"driver,omitempty"`
	// DSNEnv names the variable that holds the connection string, or the path of a SQLite file.
	DSNEnv string `json:"dsn_env,omitempty"`
	// File is a SQLite file, relative to the working directory, in place of DSNEnv.
	File string `json:"file,omitempty"`
	// Query holds :name parameters, which are bound and never spliced.
	Query string `json:"query,omitempty"`
}

// MCP is one tool of a Model Context Protocol server. It receives every argument by name.
type MCP struct {
	// URL is a streamable HTTP endpoint.
	URL string `json:"url,omitempty"`
	// HeadersEnv maps a header to the variable that holds its whole value.
	HeadersEnv map[string]string `json:"headers_env,omitempty"`
	// Command is a program and its arguments, in place of URL. No shell reads it.
	Command []string `json:"command,omitempty"`
	// Env lists the variables that the command gets besides PATH and HOME.
	Env  []string `json:"env,omitempty"`
	Tool string   `json:"tool,omitempty"`
	// AssumeReadOnly allows a tool that does not declare readOnlyHint.
	AssumeReadOnly bool `json:"assume_read_only,omitempty"`
}

// Free lists, in order, the arguments that no fact supplies.
func (s Spec) Free() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Args)), func(name string) bool { return s.Args[name].From != "" })
}

// Env lists, in order, the environment variables that a call needs.
func (s Spec) Env() []string {
	var names []string
	if s.HTTP != nil {
		names = slices.AppendSeq(append(names, s.HTTP.URLEnv), maps.Values(s.HTTP.HeadersEnv))
	}
	if s.SQL != nil {
		names = append(names, s.SQL.DSNEnv)
	}
	if s.MCP != nil {
		names = slices.AppendSeq(append(names, s.MCP.Env...), maps.Values(s.MCP.HeadersEnv))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
