package tools

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// maxConns bounds the calls in flight to one database, host or MCP server.
	maxConns = 8
	// maxWireBytes bounds one message from a server, before it becomes a result.
	maxWireBytes = 4 << 20
	maxArgBytes  = 1 << 10
	idleTime     = time.Minute
)

var (
	errClosed   = errors.New("the tools are closed")
	errTooLarge = errors.New("the result is too large")
)

// Box runs tools and keeps their connections. The zero value is ready, and is
// safe for concurrent use.
type Box struct {
	// Funcs are the functions that a Spec can name. Set it before the first call.
	Funcs map[string]Func

	once sync.Once
	// life ends at Close.
	life context.Context
	end  context.CancelFunc
	// busy counts the calls in flight and the sessions that are shutting down.
	busy sync.WaitGroup
	web  *http.Transport

	mu       sync.Mutex
	sqlite   map[string]*sql.DB
	postgres map[string]*pgxpool.Pool
	servers  map[string]*mcpServer
}

// NewBox returns an empty Box. It connects to nothing until a call needs it.
func NewBox() *Box { return &Box{} }

func (b *Box) init() {
	b.life, b.end = context.WithCancel(context.Background())
	b.web = &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSHandshakeTimeout: defaultTimeout,
		MaxConnsPerHost: maxConns, MaxIdleConnsPerHost: maxConns, IdleConnTimeout: idleTime,
	}
	b.sqlite, b.postgres, b.servers = map[string]*sql.DB{}, map[string]*pgxpool.Pool{}, map[string]*mcpServer{}
}

// Call runs a tool and returns its result as citable text. args holds every
// argument that has no default, those with From included.
//
// If ctx ends first, the error is ctx.Err(). Any other error is one short line
// with no secret, connection string or URL, though it may repeat an argument.
func (b *Box) Call(ctx context.Context, spec Spec, args map[string]any) (string, error) {
	b.once.Do(b.init)
	if err := spec.Validate(); err != nil {
		return "", presentable(fmt.Errorf("the tool is declared wrongly: %w", err), nil)
	}
	env, err := readEnv(spec)
	if err != nil {
		return "", err
	}
	values, err := parseArgs(spec.Args, args)
	if err != nil {
		return "", presentable(err, nil)
	}
	c := call{args: values, env: env, maxBytes: cmp.Or(spec.MaxBytes, defaultMaxBytes)}
	timeout := cmp.Or(spec.Timeout, defaultTimeout)
	deadline := time.Now().Add(timeout)

	text, err := b.runUntil(ctx, deadline, spec, c)
	text = env.blank(text, shortestSecretInResult)
	switch {
	case err == nil && len(text) > c.maxBytes, errors.Is(err, errTooLarge):
		return "", fmt.Errorf("the result is over the limit of %d bytes", c.maxBytes)
	case err == nil && !isText(text):
		return "", errors.New("the result is not UTF-8 text")
	case err == nil:
		return cmp.Or(strings.TrimSpace(text), "no content"), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case b.life.Err() != nil:
		return "", errClosed
	case !time.Now().Before(deadline):
		return "", fmt.Errorf("no answer within %s", timeout)
	}
	return "", presentable(err, env)
}

// call is what one run of a tool needs besides its declaration.
type call struct {
	args     map[string]any
	env      environment
	maxBytes int
}

// runUntil returns at the deadline even when a driver is slow to give up.
func (b *Box) runUntil(ctx context.Context, deadline time.Time, spec Spec, c call) (string, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()

	var (
		text string
		err  error
		done = make(chan struct{})
	)
	b.mu.Lock()
	if b.life.Err() != nil {
		b.mu.Unlock()
		return "", errClosed
	}
	b.busy.Go(func() {
		defer close(done)
		text, err = b.run(ctx, spec, c)
	})
	b.mu.Unlock()

	select {
	case <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (b *Box) run(ctx context.Context, spec Spec, c call) (string, error) {
	switch {
	case spec.Func != "":
		return b.callFunc(ctx, spec.Func, c)
	case spec.HTTP != nil:
		return b.get(ctx, *spec.HTTP, c)
	case spec.MCP != nil:
		return b.callMCP(ctx, *spec.MCP, c)
	}
	s, err := parseStatement(spec.SQL.Query, spec.SQL.Driver)
	if err != nil {
		return "", err
	}
	if spec.SQL.Driver == driverPostgres {
		return b.queryPostgres(ctx, c.env[spec.SQL.DSNEnv], s, c)
	}
	return b.querySQLite(ctx, cmp.Or(spec.SQL.File, c.env[spec.SQL.DSNEnv]), s, c)
}

// Close ends the calls in flight, the connections and the MCP commands. Later calls fail.
func (b *Box) Close() {
	b.once.Do(b.init)
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.busy.Wait()

	b.mu.Lock()
	defer b.mu.Unlock()
	var closing sync.WaitGroup
	for _, db := range b.sqlite {
		closing.Go(func() { _ = db.Close() })
	}
	for _, pool := range b.postgres {
		closing.Go(pool.Close)
	}
	for _, server := range b.servers {
		closing.Go(server.close)
	}
	closing.Wait()
	b.web.CloseIdleConnections()
}

// kept returns what the Box holds under key, making it the first time. open must not wait.
func kept[T any](b *Box, held map[string]T, key string, open func() (T, error)) (T, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if value, ok := held[key]; ok {
		return value, nil
	}
	value, err := open()
	if err == nil {
		held[key] = value
	}
	return value, err
}

// parseArgs returns each argument as a string, a json.Number or a bool.
func parseArgs(declared map[string]Arg, given map[string]any) (map[string]any, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := declared[name]; !ok {
			return nil, fmt.Errorf("the tool has no argument %.40q", name)
		}
	}
	values := make(map[string]any, len(declared))
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		arg := declared[name]
		value, err := arg.Parse(given[name])
		switch text := fmt.Sprint(value); {
		case err != nil && arg.From != "":
			// The cause would quote the fact, which may be masked.
			return nil, fmt.Errorf("argument %s: the fact %s is missing or is not a valid %s", name, arg.From, arg.Type)
		case err != nil:
			return nil, fmt.Errorf("argument %s: %w", name, err)
		case len(text) > maxArgBytes:
			return nil, fmt.Errorf("argument %s: it is over the limit of %d bytes", name, maxArgBytes)
		case !isText(text):
			return nil, fmt.Errorf("argument %s: it is not UTF-8 text", name)
		}
		values[name] = value
	}
	return values, nil
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Func is a look-up written in Go. Each argument is a string, a json.Number or a bool, and has passed its declared checks.
// It must only read, since it can be called twice for one step, and must return when ctx ends.
// Its result and its error are stored with the case, and shown to models.
type Func func(ctx context.Context, args map[string]any) (string, error)

func (b *Box) callFunc(ctx context.Context, name string, c call) (text string, err error) {
	lookUp, given := b.Funcs[name]
	if !given {
		return "", fmt.Errorf("this process has no function named %q: run the facts role in the program that has it", name)
	}
	defer func() {
		// The panic's value may be a case's text.
		if recover() != nil {
			err = errors.New("the function panicked")
		}
	}()
	return lookUp(ctx, c.args)
}
