package tools

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/gavel/gavel/internal/text/words"
	"github.com/gavel/gavel/pkg/gate"
)

var readingVerbs = []string{"select", "with", "values", "table"}

// faults collects everything that is wrong with a declaration. No message
// repeats a URL or a variable's name, since a secret may have been put there.
type faults []error

func (fs *faults) add(message string, path ...string) {
	*fs = append(*fs, &gate.SpecError{Path: path, Message: message})
}

// Validate checks the declaration and reads no variable, file or network. The
// error joins a *gate.SpecError for each fault, with a path from the tool down.
func (s Spec) Validate() error {
	var fs faults
	for _, name := range slices.Sorted(maps.Keys(s.Args)) {
		fs.checkArg(name, s.Args[name])
	}
	switch {
	case len(slices.DeleteFunc([]bool{s.HTTP != nil, s.SQL != nil, s.MCP != nil, s.Func != ""}, func(set bool) bool { return !set })) != 1:
		fs.add("a tool needs exactly one of http, sql, mcp and func")
	case s.HTTP != nil:
		fs.checkHTTP(*s.HTTP, s.Args)
	case s.SQL != nil:
		fs.checkSQL(*s.SQL, s.Args)
	case s.MCP != nil:
		fs.checkMCP(*s.MCP)
	}
	if s.Timeout < 0 {
		fs.add("it must not be negative", "timeout")
	}
	if s.MaxBytes < 0 || s.MaxBytes > highestMaxBytes {
		fs.add(fmt.Sprintf("it must be from 1 to %d", highestMaxBytes), "max_bytes")
	}
	return errors.Join(fs...)
}

func (fs *faults) checkArg(name string, arg Arg) {
	if !words.IsIdentifier(name) {
		fs.add("an argument's name holds ASCII letters, digits and _, and starts with no digit", "args", name)
	}
	if arg.From != "" && slices.Contains(strings.Split(arg.From, "."), "") {
		fs.add("it must be a fact's name, or names joined by dots", "args", name, "from")
	}
	if arg.Type == "list" || arg.Type == "object" {
		fs.add("an argument is a single value: use string, number, money, date, bool or enum", "args", name, "type")
		return
	}
	for _, fault := range gate.Faults(arg.Validate()) {
		fs.add(fault.Message, append([]string{"args", name}, fault.Path...)...)
	}
}

// checkUse matches the names that the text at path uses against the declared ones.
func (fs *faults) checkUse(used []string, args map[string]Arg, spelling string, path ...string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(used))) {
		if _, ok := args[name]; !ok {
			fs.add(fmt.Sprintf(spelling+" is not declared under args", name), path...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(used, name) {
			fs.add(fmt.Sprintf("it is never used: write "+spelling+" in %s, outside any quotes", name, strings.Join(path, ".")), "args", name)
		}
	}
}

func (fs *faults) checkVariable(name string, path ...string) {
	if !words.IsIdentifier(name) {
		fs.add("it must be the name of an environment variable, such as ORDERS_TOKEN, and not its value", path...)
	}
}

func (fs *faults) checkHeaders(headers map[string]string, kind string) {
	seen := map[string]bool{}
	for _, header := range slices.Sorted(maps.Keys(headers)) {
		key := http.CanonicalHeaderKey(header)
		if !httpguts.ValidHeaderFieldName(header) || seen[key] {
			fs.add("it is not a header's name, or repeats one", kind, "headers_env", header)
		}
		seen[key] = true
		fs.checkVariable(headers[header], kind, "headers_env", header)
	}
}

func (fs *faults) checkHTTP(h HTTP, args map[string]Arg) {
	if h.URLEnv != "" {
		fs.checkVariable(h.URLEnv, "http", "url_env")
	}
	fs.checkHeaders(h.HeadersEnv, "http")
	template, err := parseTemplate(h.URL, h.URLEnv != "")
	if err != nil {
		fs.add(err.Error(), "http", "url")
		return
	}
	fs.checkUse(template.names(), args, "{%s}", "http", "url")
}

func (fs *faults) checkSQL(s SQL, args map[string]Arg) {
	switch {
	case s.Driver != driverSQLite && s.Driver != driverPostgres:
		fs.add("it must be sqlite or postgres", "sql", "driver")
		return
	case s.Driver == driverPostgres && s.File != "":
		fs.add("this key is only for sqlite: name the connection string's variable in dsn_env", "sql", "file")
	case (s.DSNEnv == "") == (s.File == ""):
		fs.add("it needs dsn_env or, for sqlite, file, and not both", "sql")
	case s.DSNEnv != "":
		fs.checkVariable(s.DSNEnv, "sql", "dsn_env")
	}
	statement, err := parseStatement(s.Query, s.Driver)
	switch {
	case err != nil:
		fs.add(err.Error(), "sql", "query")
	case !slices.Contains(readingVerbs, statement.verb):
		// An early word for the author. What stops a write is the database.
		fs.add("it must be a query that only reads, starting with SELECT or WITH", "sql", "query")
	default:
		fs.checkUse(statement.params, args, ":%s", "sql", "query")
	}
}

func (fs *faults) checkMCP(m MCP) {
	if m.Tool == "" {
		fs.add("it must name one of the server's tools", "mcp", "tool")
	}
	switch {
	case (m.URL == "") == (len(m.Command) == 0):
		fs.add("it needs url or command, and not both", "mcp")
	case m.URL != "":
		if template, err := parseTemplate(m.URL, false); err != nil {
			fs.add(err.Error(), "mcp", "url")
		} else if len(template.names()) > 0 {
			fs.add("it takes no placeholders: the arguments go to the tool", "mcp", "url")
		}
		if len(m.Env) > 0 {
			fs.add("this key is only for a command", "mcp", "env")
		}
	default:
		if m.Command[0] == "" {
			fs.add("the first item must name a program", "mcp", "command")
		}
		if len(m.HeadersEnv) > 0 {
			fs.add("this key is only for a url", "mcp", "headers_env")
		}
	}
	fs.checkHeaders(m.HeadersEnv, "mcp")
	for i, name := range m.Env {
		fs.checkVariable(name, "mcp", "env", strconv.Itoa(i))
	}
}
