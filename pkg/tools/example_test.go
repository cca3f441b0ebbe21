package tools_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gavel/gavel/pkg/gate"
	"github.com/gavel/gavel/pkg/tools"
)

func ExampleBox_Call() {
	file, remove := ordersFile()
	defer remove()

	delivery := tools.Spec{
		Args: map[string]tools.Arg{"order": {Field: gate.Field{Type: "string"}}},
		SQL:  &tools.SQL{Driver: "sqlite", File: file, Query: "SELECT status, signed_by FROM orders WHERE id = :order"},
	}
	box := tools.NewBox()
	defer box.Close()

	for _, args := range []map[string]any{{"order": "A-7"}, {"order": "' OR 1=1 --"}, {"table": "users"}} {
		text, err := box.Call(context.Background(), delivery, args)
		if err != nil {
			text = "unchecked: " + err.Error()
		}
		fmt.Println(text)
	}
	// Output:
	// status: lost in transit
	// signed_by: NULL
	// no rows
	// unchecked: the tool has no argument "table"
}

func ordersFile() (file string, remove func()) {
	dir, err := os.MkdirTemp("", "orders")
	if err != nil {
		panic(err)
	}
	file = filepath.Join(dir, "orders.db")
	db, err := sql.Open("sqlite", file)
	if err != nil {
		panic(err)
	}
	defer func() { _ = db.Close() }()
	if _, err := db.Exec("CREATE TABLE orders AS SELECT 'A-7' AS id, 'lost in transit' AS status, NULL AS signed_by"); err != nil {
		panic(err)
	}
	return file, func() { _ = os.RemoveAll(dir) }
}
