package files

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestJoinedExportsAreReadByTheirOwnHeaders(t *testing.T) {
	expect(t, transcript(t, "cases.csv", "id,paid,state\na,1,ID\n\uFEFF\"State\",\"id\",paid\nWA,b,2\n", Options{}),
		`2 {"id":"a","facts":{"paid":"1","state":"ID"}}`, `4 {"id":"b","facts":{"paid":"2","state":"WA"}}`)
	for _, joined := range []string{"id,x,y\na,1,2id,y,x\nb,2,1\n", "id,x,y\nid;y;x\nb;2;1\n"} {
		expect(t, transcript(t, "cases.csv", joined, Options{}), "error: line 2 seems to hold another header…")
	}
}

func TestNoRowOfASplitCaseIsDecided(t *testing.T) {
	const table = "id,item\na,kettle\nb,lamp\na,toaster\nb,lamp\n"
	expect(t, transcript(t, "cases.csv", table, Options{}),
		`2 rejected "a": lines 2 and 4…`, `3 {"id":"b"…`, `4 rejected "a": lines 2 and 4…`, `5 {"id":"b"…`)
	expect(t, transcript(t, "cases.jsonl", `{"id":"a","tags":["x"]}`+"\n"+`{"id":"a"}`, Options{}), "1 rejected…lines 1 and 2", "2 rejected…lines 1 and 2")
	var rejected []bool
	for row := range ReadUpload("pipe", io.MultiReader(strings.NewReader(table)), Options{}) {
		rejected = append(rejected, row.Err != nil)
	}
	expect(t, []string{fmt.Sprint(rejected)}, "[true false true false]")
}

func TestColumnsThatMatterReachTheGate(t *testing.T) {
	opts := Options{Names: func(string) Names {
		return Names{Declared: []string{"already_refunded"}, Mentioned: []string{"flagged"}}
	}}
	expect(t, transcript(t, "cases.csv", "id,already_refundd,Flagged,tags\na,20,true,\"[\"\"safety\"\", 'vip']\"\n", opts),
		`2 {"id":"a","facts":{"already_refundd":"20","flagged":"true"},"tags":["safety","vip"]}`)
}

func TestATableKeepsItsOrderAndCurrencies(t *testing.T) {
	file := excelize.NewFile()
	style, err := file.NewStyle(&excelize.Style{CustomNumFmt: new(`[$¥-411]#,##0`)})
	must(t, err, file.SetSheetRow("Sheet1", "A1", &[]any{"id", "talk.q", "talk.a", "amount"}),
		file.SetSheetRow("Sheet1", "A2", &[]any{"a", "Why?", "So.", 600}), file.SetCellStyle("Sheet1", "D2", "D2", style))
	var got []string
	for row := range ReadUpload("cases.xlsx", bytes.NewReader(saved(t, file)), Options{}) {
		got = append(got, fmt.Sprint(row.Case.Written.Arrange("facts.talk", []string{"a", "q"}), row.Case.Written.Money, row.Case.Facts["amount"]))
	}
	expect(t, got, "[q a] map[amount:600 ¥]600")
}

func TestMergedCellsAndPlaceholderResults(t *testing.T) {
	file := excelize.NewFile()
	must(t, file.SetSheetRow("Sheet1", "A1", &[]any{"id", "paid"}), file.SetSheetRow("Sheet1", "A2", &[]any{"a", 20}),
		file.SetSheetRow("Sheet1", "A3", &[]any{"b"}), file.MergeCell("Sheet1", "B2", "B3"),
		file.SetSheetRow("Sheet1", "A4", &[]any{"c", 0}), file.SetCellFormula("Sheet1", "B4", "B2/2"),
		file.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
	expect(t, transcript(t, "cases.xlsx", string(saved(t, file)), Options{}),
		`2 {"id":"a","facts":{"paid":20}}`, `3 {"id":"b","facts":{"paid":20}}`, `4 rejected "c"…never calculated`)
}
