package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const beginReadOnly = "BEGIN READ ONLY; SET LOCAL statement_timeout = %d; SET LOCAL DateStyle = ISO"

func (b *Box) queryPostgres(ctx context.Context, dsn string, s statement, c call) (string, error) {
	pool, err := kept(b, b.postgres, dsn, func() (*pgxpool.Pool, error) { return openPostgres(b.life, dsn) })
	if err != nil {
		return "", errors.New("the PostgreSQL connection string is not valid")
	}
	pooled, err := pool.Acquire(ctx)
	if refusal := (*pgconn.PgError)(nil); errors.As(err, &refusal) {
		// Its message names the user and the database.
		return "", fmt.Errorf("the database refused the login (SQLSTATE %s)", refusal.Code)
	} else if err != nil {
		return "", unreachable(err)
	}
	// The pool discards a connection that is busy or still in a transaction.
	defer pooled.Release()
	conn := pooled.Conn().PgConn()
	conn.Frontend().SetMaxBodyLen(maxWireBytes)

	// The server stops the query by itself, even if this process dies.
	deadline, _ := ctx.Deadline()
	milliseconds := min(max(time.Until(deadline).Milliseconds(), 0)+1, math.MaxInt32)
	if err := conn.Exec(ctx, fmt.Sprintf(beginReadOnly, milliseconds)).Close(); err != nil {
		return "", postgresError(err)
	}
	defer func() { _ = conn.Exec(ctx, "ROLLBACK").Close() }()
	return readPostgres(ctx, conn, s, c)
}

func openPostgres(ctx context.Context, dsn string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(dsn)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.MaxConnIdleTime = min(config.MaxConns, maxConns), idleTime
	// A restart of the database then costs no call.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, defaultTimeout)
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	return pgxpool.NewWithConfig(ctx, config)
}

// readPostgres uses the extended protocol whatever the connection string asks
// for. In it the server takes one statement, and the values travel apart.
func readPostgres(ctx context.Context, conn *pgconn.PgConn, s statement, c call) (string, error) {
	params := make([][]byte, len(s.params))
	for i, name := range s.params {
		params[i] = fmt.Append(nil, c.args[name])
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	result := conn.ExecParams(ctx, s.text, params, nil, nil, nil)
	out := table{maxBytes: c.maxBytes}
	for result.NextRow() {
		if err := out.add(postgresRow(result)); err != nil {
			// Close alone would read every remaining row.
			abandon()
			_, _ = result.Close()
			return "", err
		}
	}
	if _, err := result.Close(); err != nil {
		return "", postgresError(err)
	}
	return out.String(), nil
}

func postgresRow(result *pgconn.ResultReader) (columns, cells []string) {
	for i, field := range result.FieldDescriptions() {
		value := result.Values()[i]
		text := cell(string(value))
		if value == nil {
			text = null
		} else if field.DataTypeOID == pgtype.BoolOID {
			text = strconv.FormatBool(text == "t")
		}
		columns, cells = append(columns, field.Name), append(cells, text)
	}
	return columns, cells
}

func postgresError(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Errorf("the query failed: %s (SQLSTATE %s)", failure.Message, failure.Code)
	}
	if errors.As(err, new(*pgproto3.ExceededMaxBodyLenErr)) {
		return errTooLarge
	}
	return unreachable(err)
}
