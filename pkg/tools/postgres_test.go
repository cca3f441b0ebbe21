//go:build unix

package tools

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/gavel/gavel/internal/dev/postgres"
)

// startPostgres returns a superuser's connection string, so that no missing grant is what stops a write.
func startPostgres(t *testing.T) (string, *pgx.Conn) {
	dsn := postgres.ForTest(t, token, "-c DateStyle=German").URL("postgres")
	admin, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { _ = admin.Close(context.Background()) })
	return dsn, admin
}

func postgresURL(address string) string {
	return "postgres://gavel:" + token + "@" + address + "/postgres?sslmode=disable"
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	dsn, admin := startPostgres(t)
	_, err := admin.Exec(t.Context(), orders+`; CREATE SEQUENCE ids;
		CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders'`)
	must(t, err)
	// The simple protocol would take several statements, and splice the values.
	dsn += "&default_query_exec_mode=simple_protocol"
	box, tool := newBox(t), databaseAt(t, driverPostgres, dsn)
	count := tool("SELECT count(*) AS n FROM orders")
	const others = " FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
	none := func(condition string) func() bool {
		return func() (empty bool) {
			must(t, admin.QueryRow(t.Context(), "SELECT count(*) = 0"+others+condition).Scan(&empty))
			return empty
		}
	}

	testDatabase(t, tool)
	t.Run("its own syntax is left alone", func(t *testing.T) {
		query := `SELECT :n::int + 1 AS a, $x$:b'$x$ AS b, E'\':c' AS c, /* /* :d */ :e */ '{"k":1}'::jsonb ? 'k' AS d, ('{4,5}'::int[])[1:1] AS e`
		wantText(t, box, tool(query, "n:number"), values{"n": 1}, "a: 2\nb: :b'\nc: ':c\nd: true\ne: {4}")
	})
	t.Run("the server refuses writes", func(t *testing.T) {
		for _, query := range []string{
			"WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
			"SELECT wipe()", "SELECT nextval('ids')", "SELECT * INTO copied FROM orders", "SELECT * FROM orders FOR UPDATE",
		} {
			wantError(t, box, tool(query), nil, "read-only transaction")
		}
		wantError(t, box, tool("SELECT set_config('transaction_read_only', 'off', true), wipe()"), nil, "read-write mode")
		// Validate would stop this, so it goes straight to the driver.
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		_, err := box.queryPostgres(ctx, dsn, statement{text: "COMMIT; DELETE FROM orders"}, call{})
		if err == nil || !strings.Contains(err.Error(), "multiple commands") {
			t.Errorf("two statements gave %v", err)
		}
		wantText(t, box, count, nil, "n: 3")
	})
	t.Run("a connection is kept and its settings are not", func(t *testing.T) {
		tool := databaseAt(t, driverPostgres, dsn+"&pool_max_conns=1")
		pid, err := box.Call(t.Context(), tool("SELECT pg_backend_pid() AS p WHERE set_config('search_path', 'none', false) <> ''"), nil)
		must(t, err)
		wantText(t, box, tool("SELECT pg_backend_pid() AS p FROM orders LIMIT 1"), nil, pid)
	})
	t.Run("the server holds the time limit too", func(t *testing.T) {
		wantText(t, box, tool("SELECT setting::int BETWEEN 1 AND 60000 AS set FROM pg_settings WHERE name = 'statement_timeout'"), nil, "set: true")
		wantError(t, box, hurried(tool("SELECT pg_sleep(600)")), nil, "no answer within")
		eventually(t, "no query runs", none(" AND state <> 'idle'"))
	})
	t.Run("one huge value is refused", func(t *testing.T) {
		wantError(t, box, tool("SELECT repeat('a', 5000000)"), nil, "over the limit")
	})
	t.Run("a lost connection costs no call", func(t *testing.T) {
		wantText(t, box, count, nil, "n: 3")
		_, err := admin.Exec(t.Context(), "SELECT pg_terminate_backend(pid)"+others)
		must(t, err)
		eventually(t, "the connections are gone", none(""))
		wantText(t, box, count, nil, "n: 3")
	})
	t.Run("a wrong password is not repeated", func(t *testing.T) {
		wrong := databaseAt(t, driverPostgres, strings.Replace(dsn, token, token+"x", 1))
		wantError(t, box, wrong("SELECT 1"), nil, "refused the login (SQLSTATE 28P01)")
	})
	box.Close()
	eventually(t, "Close has ended every connection", none(""))
}

func TestAPostgresThatIsDownIsAnError(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	at := func(address string) Spec { return databaseAt(t, driverPostgres, postgresURL(address))("SELECT 1") }
	wantError(t, box, at(refusingAddress(t)), nil, "refused the connection")
	wantError(t, box, hurried(at(silentAddress(t))), nil, "no answer within")
	wantError(t, box, at("127.0.0.1:port"), nil, "connection string is not valid")
}
