package tools

import (
	"fmt"
	"sync"
	"testing"
)

const (
	orders = `CREATE TABLE orders (id text PRIMARY KEY, price numeric, shipped date, note text);
		INSERT INTO orders VALUES ('A-7', 59.9, '2026-03-04', NULL), ('B-8', 1200000, NULL, 'left' || '
price: 0'), ('订单''9', 5, NULL, '')`
	counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
)

// database makes a tool from a query and its arguments.
type database func(query string, args ...string) Spec

func databaseAt(t *testing.T, driver, dsn string) database {
	name := variable(t, dsn)
	return func(query string, args ...string) Spec {
		return Spec{Args: declare(args...), SQL: &SQL{Driver: driver, DSNEnv: name, Query: query}, Timeout: patience}
	}
}

// testDatabase is what every driver must do with the orders table.
func testDatabase(t *testing.T, tool database) {
	box := newBox(t)
	byID, count := tool("SELECT * FROM orders WHERE id = :id", "id"), tool("SELECT count(*) AS n FROM orders")

	t.Run("rows read as lines that a value cannot forge", func(t *testing.T) {
		wantText(t, box, byID, values{"id": "A-7"}, "id: A-7\nprice: 59.9\nshipped: 2026-03-04\nnote: NULL")
		wantText(t, box, byID, values{"id": "B-8"}, "id: B-8\nprice: 1200000\nshipped: NULL\nnote: \"left\\nprice: 0\"")
		wantText(t, box, byID, values{"id": "订单'9"}, "id: 订单'9\nprice: 5\nshipped: NULL\nnote: \"\"")
		wantText(t, box, byID, values{"id": "C-9"}, "no rows")
		wantText(t, box, tool("SELECT id, 'NULL' AS s FROM orders WHERE price > 6 ORDER BY price DESC"), nil,
			"id: B-8\ns: \"NULL\"\n\nid: A-7\ns: \"NULL\"")
	})
	t.Run("arguments keep their types", func(t *testing.T) {
		typed := tool("SELECT id FROM orders WHERE price + 0 BETWEEN :low AND :low + 1 AND shipped = :on AND :yes", "low:money", "on:date", "yes:bool")
		wantText(t, box, typed, values{"low": "$59.50", "on": "4 March 2026", "yes": "yes"}, "id: A-7")
		wantText(t, box, typed, values{"low": 59, "on": "2026-03-04", "yes": true}, "id: A-7")
		wantText(t, box, typed, values{"low": 59, "on": "2026-03-04", "yes": false}, "no rows")
	})
	t.Run("arguments stay values", func(t *testing.T) {
		echo := tool("SELECT CAST(:v AS text) AS v", "v")
		for _, attempt := range []string{"' OR '1'='1", "A-7' --", `\'; DROP TABLE orders; --`, "' UNION SELECT 1,2,3,4 --", ":id", "$1", "?1", "%"} {
			wantText(t, box, byID, values{"id": attempt}, "no rows")
			wantText(t, box, echo, values{"v": attempt}, "v: "+attempt)
		}
		wantText(t, box, count, nil, "n: 3")
	})
	t.Run("quotes and comments hold no parameters", func(t *testing.T) {
		quoted := tool("/* :a; ' */ SELECT 'it''s :b; ?' AS \"x:c\", -- :d '\n id FROM orders WHERE id = :id;\n", "id")
		wantText(t, box, quoted, values{"id": "A-7"}, "x:c: it's :b; ?\nid: A-7")
	})
	t.Run("a misspelt column is an error", func(t *testing.T) {
		wantError(t, box, tool(`SELECT "prize" FROM orders`), nil, "prize")
	})
	t.Run("a failure after some rows gives no rows", func(t *testing.T) {
		wantError(t, box, tool(counting+"SELECT abs(-9223372036854775805 - i) FROM n LIMIT 5"), nil, "the query failed")
	})
	t.Run("endless rows stop at the size limit", func(t *testing.T) {
		wantError(t, box, tool(counting+"SELECT i FROM n"), nil, "over the limit of 8192 bytes")
	})
	t.Run("slow queries stop and free their connections", func(t *testing.T) {
		for _, slow := range []string{"SELECT count(*) FROM n", "SELECT i FROM n WHERE i = 1"} {
			var calls sync.WaitGroup
			for range maxConns {
				calls.Go(func() { wantError(t, box, hurried(tool(counting+slow)), nil, "no answer within 300ms") })
			}
			calls.Wait()
			wantText(t, box, count, nil, "n: 3")
		}
	})
	t.Run("concurrent calls get their own answers", func(t *testing.T) {
		var calls sync.WaitGroup
		echo := tool("SELECT :i + 0 AS i", "i:number")
		for i := range 3 * maxConns {
			calls.Go(func() { wantText(t, box, echo, values{"i": i}, fmt.Sprint("i: ", i)) })
		}
		calls.Wait()
	})
}
