package files

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/pkg/ledger"
)

func TestJSON(t *testing.T) {
	const a, b = `{"id":"a"}`, `{"id":"b"}`
	huge := `{"id":"` + strings.Repeat("x", 5*ledger.MaxCaseBytes) + `"}`
	for name, tc := range map[string]struct {
		content string
		want    []string
	}{
		"empty":           {" \n", []string{"notice: there are no cases in it"}},
		"empty array":     {"[]", []string{"notice: there are no cases in it"}},
		"lines":           {"\r\n" + a + "\r\n\r\n" + b, []string{"2 " + a, "4 " + b}},
		"trailing commas": {a + ",\n" + b + ",\n", []string{"1 " + a, "2 " + b}},
		"long numeric id": {`{"id":12345678901234567890}`, []string{`1 {"id":"12345678901234567890"}`}},
		"array":           {"[" + a + "," + b + "]", []string{"1 " + a, "1 " + b}},
		"array by lines":  {"[\n" + a + ",\n" + b + "\n]\n", []string{"2 " + a, "3 " + b}},
		"pretty objects":  {"{\n \"id\": \"a\"\n}\n{\n \"id\": \"b\"\n}", []string{"1 " + a, "4 " + b}},
		"wrapped object": {
			"{\"id\":\"a\",\"evidence\":[\n{\"id\":\"e\",\"text\":\"}\\\"]\"}\n]}",
			[]string{`1 {"id":"a","evidence":[{"id":"e","text":"}\"]"}]}`},
		},
		"bad elements": {
			"[7,\n{\"id\":\"x\",\"oops\":1},\n{\"id\":\"y,\n\"tags\":[]},\n" + b + "]",
			[]string{"1 rejected…not a JSON number", `2 rejected "x"…oops`, "3 rejected…invalid JSON", "5 " + b},
		},
		"cut short":    {"[\n{\n\"id\":\"a\"\n},\n{\n\"id\"", []string{"2 " + a, "5 rejected…no case after", "error…line 1 is never closed"}},
		"huge line":    {huge + "\n" + b, []string{"1 rejected…limit is 524288", "2 " + b}},
		"huge element": {"[" + huge + ",\n" + b + "]", []string{"1 rejected…limit is 524288", "2 " + b}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, transcript(t, "cases.json", tc.content, Options{}), tc.want...) })
	}
}

func FuzzBrokenLineSparesItsNeighbours(f *testing.F) {
	for _, broken := range []string{"{", "[", `{"id":"x`, `{"id":"x","evidence":[`, "]", "oops", `{"id":"x",`} {
		f.Add(broken)
	}
	f.Fuzz(func(t *testing.T, broken string) {
		broken = " \t  " + strings.ReplaceAll(broken, "\n", "")
		got := transcript(t, "cases.jsonl", broken+"\n{\"id\":\"a\"}\n"+broken+"\n{\"id\":\"b\"}\n", Options{})
		all := strings.Join(got, "\n")
		if !strings.Contains(all, `2 {"id":"a"}`) || !strings.Contains(all, `4 {"id":"b"}`) {
			t.Errorf("a sound line was lost:\n%s", all)
		}
	})
}

func TestJoinedFilesMayEachHaveAMark(t *testing.T) {
	expect(t, transcript(t, "cases.jsonl", "\uFEFF{\"id\":\"a\"}\r\n\uFEFF{\"id\":\"b\"}\r\n", Options{}), `1 {"id":"a"}`, `2 {"id":"b"}`)
}
