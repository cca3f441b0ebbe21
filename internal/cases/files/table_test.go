package files

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
)

func TestSavedFormsOfATableReadAlike(t *testing.T) {
	for name, tc := range map[string]struct{ content, line string }{
		"clean":            {"id,order_id,amount\n007,A-7,\"59,90\"\n", "2"},
		"CRLF":             {"id,order_id,amount\r\n007,A-7,\"59,90\"\r\n", "2"},
		"CR":               {"id,order_id,amount\r007,A-7,\"59,90\"\r", "2"},
		"CR, LF in a cell": {"id,\"order\nid\",amount\r007,A-7,\"59,90\"\r", "3"},
		"CR CR LF":         {"id,order_id,amount\r\r\n007,A-7,\"59,90\"\r\r\n", "3"},
		"guarded zeros":    {"id;order_id;amount\n=\"007\";\"=\"\"A-7\"\"\";59,90", "2"},
		"bracketed title":  {"[Q1] Refunds\nid;order_id;amount\n007;A-7;59,90", "3"},
		"semicolons":       {"id;order_id;amount\n007;A-7;59,90", "2"},
		"tabs":             {"id\tnote\torder_id\tamount\n007\t\tA-7\t59,90\n", "2"},
		"sep line":         {"sep=;\nid;order_id;amount\n007;A-7;59,90\n", "3"},
		"title":            {"\"Q1\" refunds, by id\n\n;;\nid;order_id;amount\n--;--;--\n\n007;A-7;59,90\n;;\n", "7"},
		"headings":         {"Order ID , ＩＤ, AMOUNT\nA-7 , 007, \"59,90\"\n", "2"},
		"wrapped header":   {"\"Order\nID\";id;amount\nA-7;007;59,90\n", "3"},
		"short row":        {"id;order_id;amount;note\n007;A-7;59,90\n", "2"},
		"spare cells":      {";id;order_id;amount;\n;007;A-7;59,90;;\n", "2"},
		"joined exports":   {"id;order_id;amount\n\uFEFFid;order_id;amount\n007;A-7;59,90\n", "3"},
	} {
		t.Run(name, func(t *testing.T) {
			const want = `{"id":"007","facts":{"amount":"59,90","order_id":"A-7"}}`
			expect(t, transcript(t, "cases.csv", tc.content, Options{}), tc.line+" "+want)
			// A pipe has no name, and may be cut anywhere.
			var piped []string
			err := readStream(iotest.OneByteReader(strings.NewReader(tc.content)), func(row Row, _ error) bool {
				row.Case.Written.Order = nil
				encoded, _ := json.Marshal(row.Case)
				piped = append(piped, fmt.Sprintf("%s %v", encoded, row.Err))
				return true
			})
			expect(t, append(piped, fmt.Sprint(err)), want+" <nil>", "<nil>")
		})
	}
}

func TestColumns(t *testing.T) {
	content := "id,playbook,question,outcomes,tags,Evidence.Receipt,metadata.ticket,expected.outcome,facts.id,customer.tier,No. of items\n" +
		"a,p,Why?,yes | no,\"x, y\",\"one\r\ntwo\",T-1,no,9,gold,2\n" +
		"b,,,,,27\" screen\n"
	expect(t, transcript(t, "cases.csv", content, Options{}),
		`2 {"id":"a","playbook":"p","question":"Why?","facts":{"customer":{"tier":"gold"},"id":"9","no._of_items":"2"},`+
			`"evidence":[{"id":"receipt","text":"one\ntwo"}],"outcomes":["yes","no"],"tags":["x","y"],`+
			`"metadata":{"ticket":"T-1"},"expected":{"outcome":"no"}}`,
		`4 {"id":"b","evidence":[{"id":"receipt","text":"27\" screen"}]}`)
}

func TestDeclaredFactsDecideWhatIsMetadata(t *testing.T) {
	opts := Options{Names: func(playbook string) Names {
		return map[string]Names{"refunds": {Declared: []string{"orderId", "customer.tier"}}}[playbook]
	}}
	content := "id,playbook,Order ID,Customer Tier,Agent,facts.extra\na,refunds,1,gold,x,e\nb,refunds,2\nc,general,3,,y\n"
	expect(t, transcript(t, "cases.csv", content, opts),
		`notice…kept as metadata, which no model sees: "Agent". To show one, head it facts.NAME or evidence.NAME`,
		`2 {"id":"a","playbook":"refunds","facts":{"customer":{"tier":"gold"},"extra":"e","orderId":"1"},"metadata":{"agent":"x"}}`,
		`3 {"id":"b","playbook":"refunds","facts":{"orderId":"2"}}`,
		`4 {"id":"c","playbook":"general","facts":{"agent":"y","order_id":"3"}}`)
}

func TestHeadingsTakeThePlaybooksSpelling(t *testing.T) {
	opts := Options{Names: func(string) Names {
		return Names{Mentioned: []string{"evidence.receipt", "evidence.ID-Card", "fullName", "bankAccount"}}
	}}
	content := "id,EVIDENCE.RECEIPT,evidence.id card,evidence.LabReport,fullName,bankAccount.IBAN,metadata.ticketId,metadata.No. of calls\na,1,2,3,4,5,6,7\n"
	expect(t, transcript(t, "cases.csv", content, opts),
		`2 {"id":"a","facts":{"bankAccount":{"iban":"5"},"fullName":"4"},`+
			`"evidence":[{"id":"receipt","text":"1"},{"id":"ID-Card","text":"2"},{"id":"LabReport","text":"3"}],`+
			`"metadata":{"No. of calls":"7","ticketId":"6"}}`)
}

func TestRestyledHeadingsReadAlike(t *testing.T) {
	opts := Options{Names: func(string) Names { return Names{Mentioned: []string{"evidence.receipt"}} }}
	const row = "\na,old,1,2,3,deny,4\n"
	const want = `2 {"id":"a","facts":{"evidence_count":"4"},"evidence":[{"id":"receipt","text":"1"},{"id":"lab_report","text":"2"}],` +
		`"metadata":{"ticket_no":"3"},"expected":{"outcome":"deny"},"supersedes":"old"}`
	const clean = "id,supersedes,evidence.receipt,evidence.lab_report,metadata.ticket_no,expected.outcome,evidence_count"
	expect(t, transcript(t, "cases.csv", clean+row, opts), want)
	expect(t, transcript(t, "cases.csv", strings.ToUpper(clean)+row, opts), want)
	expect(t, transcript(t, "cases.csv", "ID,Supersedes,Evidence Receipt,Evidence.Lab Report,Metadata Ticket No,Expected Outcome,Evidence Count"+row, opts),
		`notice: reading the column "Evidence Receipt" as evidence.receipt, and …"Expected Outcome" as expected.outcome`, want)
	expect(t, transcript(t, "cases.csv", "id,Receipt\na,Paid.\n", opts),
		`notice: reading the column "Receipt" as evidence.receipt`, `2 {"id":"a","evidence":[{"id":"receipt","text":"Paid."}]}`)

	declared := Options{Names: func(string) Names { return Names{Declared: []string{"expected_outcome"}} }}
	expect(t, transcript(t, "cases.csv", "id,Expected Outcome\na,refund\n", declared), `2 {"id":"a","facts":{"expected_outcome":"refund"}}`)
}

func TestTableFaults(t *testing.T) {
	for name, tc := range map[string]struct {
		content string
		want    []string
	}{
		"no id column":   {"order,amount\n1,2\n", []string{"error…column named id"}},
		"duplicate":      {"id,Order ID,order_id\n", []string{`error: line 1: columns 2 ("Order ID") and 3 ("order_id")…`}},
		"no heading":     {",id\n0,a\n1,b\n", []string{"notice: column 1 has no heading…", `2 {"id":"a"}`, `3 {"id":"b"}`}},
		"long row":       {"id,amount\na,1,299\nb\n", []string{`2 rejected "a"…put quotes`, `3 {"id":"b"}`}},
		"total":          {"id\nTotal\n", []string{"notice…only sums", `2 {"id":"Total"}`}},
		"missing id":     {"id,x\n,1\n", []string{`2 rejected "": id is missing`}},
		"rounded id":     {"id\n1.23457E+17\n", []string{"2 rejected…format the column as text"}},
		"rounded order":  {"id,Order No.\na,\"1,23457E+17\"\n", []string{`2 rejected "a"…"Order No." is a long number`}},
		"large number":   {"id,paid\na,6.02E+23\n", []string{"notice…if they were ids", `2 {"id":"a","facts":{"paid":"6.02E+23"}}`}},
		"fenced JSON":    {"```json\n{\"id\": \"a\"}\n```\n", []string{"error…if this is JSON, as line 2"}},
		"clash":          {"id,a,a.b\nr,1,2\n", []string{`2 rejected "r"…"a.b" clashes`}},
		"stray quote":    {"id,x\na,\"so\" what\nb\n", []string{`2 rejected "a"…up to line 2`, `3 {"id":"b"}`}},
		"unclosed quote": {"id,x\na,\"so\nb\nc\n", []string{`2 rejected "a"…up to line 4`}},
		"both quotes":    {"id,x,y\na,2\",\"so\nb\n", []string{`2 rejected "a"…not closed`, `3 {"id":"b"}`}},
		"endless quote":  {"id,x\na,\"" + strings.Repeat("b\n", windowBytes), []string{"error: the row at line 2…never closed"}},
		"large row":      {"id,x\na," + strings.Repeat("x", windowBytes/2) + "\nb\n", []string{`2 rejected "a"…limit`, `3 {"id":"b"}`}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, transcript(t, "cases.csv", tc.content, Options{}), tc.want...) })
	}
}
