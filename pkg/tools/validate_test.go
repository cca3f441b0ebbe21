package tools

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/gate"
)

func decode(t *testing.T, members string) Spec {
	t.Helper()
	var spec Spec
	decoder := json.NewDecoder(strings.NewReader("{" + members + "}"))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&spec))
	return spec
}

func TestEachFaultIsReportedAtItsKey(t *testing.T) {
	const (
		id     = `"args":{"id":{"type":"string","from":"order.id"}},`
		server = `"mcp":{"command":["x"],"tool":"t"}`
		file   = `"sql":{"driver":"sqlite","file":"a.db","query":`
	)
	for members, want := range map[string][]string{
		id + `"http":{"url":"https://a.test/o/{id}.json?q={id}"}`: nil,
		id + `"http":{"url_env":"BASE","url":"?q={id}"}`:          nil,
		id + file + `"(SELECT :id); -- done"}`:                    nil,
		id + server:                                               nil,

		``: {""},
		server + `,"http":{"url":"https://a.test"}`: {""},
		server + `,"timeout":-1,"max_bytes":32769`:  {"timeout", "max_bytes"},

		server + `,"args":{"a":{"type":"list"},"b":{"type":"enum"},"c d":{"type":"bool"}}`: {"args.a.type", "args.b.values", "args.c d"},
		server + `,"args":{"a":{"type":"date","from":"a..b","default":"soon"}}`:            {"args.a.from", "args.a.default"},

		id + `"http":{"url":"https://{id}.a.test/"}`:                 {"http.url"},
		id + `"http":{"url":"https://a.test{id}"}`:                   {"http.url"},
		id + `"http":{"url":"https://a.test:{id}/"}`:                 {"http.url"},
		id + `"http":{"url":"{id}://a.test/"}`:                       {"http.url"},
		id + `"http":{"url":"https://a.test/?{id}=1"}`:               {"http.url"},
		id + `"http":{"url":"https://a.test/#{id}"}`:                 {"http.url"},
		id + `"http":{"url":"https://a.test/{id"}`:                   {"http.url"},
		id + `"http":{"url":"https://a.test/%{id}"}`:                 {"http.url"},
		id + `"http":{"url":"https://a.test/?q=%2{id}"}`:             {"http.url"},
		id + `"http":{"url":"https://a.test/{order}"}`:               {"http.url", "args.id"},
		id + `"http":{"url_env":"BASE","url":"{id}"}`:                {"http.url"},
		id + `"http":{"url_env":"BASE","url":"//a.test/{id}"}`:       {"http.url"},
		`"http":{"url":"file:///a"}`:                                 {"http.url"},
		`"http":{}`:                                                  {"http.url"},
		`"http":{"url":"https://u:` + token + `@a.test"}`:            {"http.url"},
		`"http":{"url_env":"https://a.test/` + token + `"}`:          {"http.url_env"},
		`"http":{"url_env":"A","headers_env":{"K":"` + token + `"}}`: {"http.headers_env.K"},
		`"http":{"url_env":"A","headers_env":{"a b":"B"}}`:           {"http.headers_env.a b"},

		`"sql":{"driver":"mysql"}`:                                      {"sql.driver"},
		`"sql":{"driver":"sqlite","query":"SELECT 1"}`:                  {"sql"},
		`"sql":{"driver":"postgres","file":"a","query":"SELECT 1"}`:     {"sql.file"},
		`"sql":{"driver":"postgres","dsn_env":"A","query":"SELECT $1"}`: {"sql.query"},
		file + `""}`:                   {"sql.query"},
		file + `"DELETE FROM a"}`:      {"sql.query"},
		file + `"SELECT 1; SELECT 2"}`: {"sql.query"},
		file + `"SELECT ?"}`:           {"sql.query"},
		file + `"SELECT 'a"}`:          {"sql.query"},
		file + `"SELECT :a"}`:          {"sql.query"},
		id + file + `"SELECT ':id'"}`:  {"args.id"},

		`"mcp":{}`: {"mcp.tool", "mcp"},
		id + `"mcp":{"tool":"t","url":"https://a.test/{id}","env":["A"]}`:          {"mcp.url", "mcp.env"},
		`"mcp":{"tool":"t","command":["x"],"headers_env":{"K":"A"},"env":["A=1"]}`: {"mcp.headers_env", "mcp.env.0"},
	} {
		var (
			got    []string
			joined interface{ Unwrap() []error }
		)
		err := decode(t, members).Validate()
		if errors.As(err, &joined) {
			for _, each := range joined.Unwrap() {
				var fault *gate.SpecError
				if !errors.As(each, &fault) || strings.Contains(fault.Message, token) {
					t.Fatalf("%s: unfit fault %v", members, each)
				}
				got = append(got, strings.Join(fault.Path, "."))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: faults at %q, want %q: %v", members, got, want, err)
		}
	}
}

func TestEnvListsEachVariableOnce(t *testing.T) {
	for members, want := range map[string][]string{
		`"http":{"url_env":"B","headers_env":{"X":"A","Y":"A"}}`: {"A", "B"},
		`"sql":{"dsn_env":"A"}`:                                  {"A"},
		`"sql":{"file":"a.db"}`:                                  nil,
		`"mcp":{"env":["B","A"]}`:                                {"A", "B"},
		`"mcp":{"headers_env":{"X":"A"}}`:                        {"A"},
	} {
		if got := decode(t, members).Env(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}
