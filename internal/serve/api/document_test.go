package api_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gavel/gavel/internal/serve/api"
)

// fits checks a JSON text against the schema at a pointer into an OpenAPI document.
func fits(t *testing.T, document []byte, pointer, text string) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("urn:document", must(jsonschema.UnmarshalJSON(bytes.NewReader(document)))))
	schema := must(compiler.Compile("urn:document#/paths/" + pointer + "/content/application~1json/schema"))
	if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text)))); err != nil {
		t.Errorf("%s: %v", pointer, err)
	}
}

func TestAnswersFitTheDocuments(t *testing.T) {
	s := serve(t, newBed(t, 1), settings{})
	document := must(api.Document())
	fits(t, document, "~1v1~1cases/post/requestBody", kettle("a", doubtful))
	for pointer, body := range map[string]string{
		"~1v1~1cases/post":           s.post("/v1/cases?wait=60", kettle("a", doubtful)).is(200, `"proposed"`).body,
		"~1v1~1batch/post":           s.post("/v1/batch?wait=60", `{"id": "b"}`+"\n{}\n"+kettle("c")).is(200, `"form"`, `"rejected":1`).body,
		"~1v1~1case~1claim/post":     s.post("/v1/case/claim?id=a", `{"by": "ana"}`).is(200).body,
		"~1v1~1cases/get":            s.get("/v1/cases?limit=2&order=oldest").is(200, `"claim"`, `"next"`).body,
		"~1v1~1case~1transcript/get": s.get("/v1/case/transcript?id=a").is(200).body,
		"~1v1~1erase/post":           s.post("/v1/erase", `{"id": "b"}`).is(200).body,
	} {
		fits(t, document, pointer+"/responses/200", body)
	}

	tool := s.get("/v1/tool").is(200, `"url":"`+s.url+`"`, `"order_id":{`, `"amount":{"description":"","type":"number"}`)
	input := kettle("d", `"playbook": "kettle"`)
	fits(t, []byte(tool.body), "~1v1~1decide/post/requestBody", input)
	fits(t, []byte(tool.body), "~1v1~1decide/post/responses/200", s.post("/v1/decide", input).is(200, `"decided"`).body)
}
