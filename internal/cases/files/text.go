package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gavel/gavel/pkg/ledger"
)

// Amendment reads a file that holds one amendment, with the files that it names. under is as Options.FilesUnder.
func Amendment(path, under string) (ledger.Amendment, error) {
	text, err := Text(path, ledger.MaxCaseBytes)
	if err != nil {
		return ledger.Amendment{}, err
	}
	if strings.TrimSpace(text) == "" {
		return ledger.Amendment{}, fmt.Errorf("%s is empty", path)
	}
	amendment, err := ledger.ParseAmendment([]byte(text))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:max(0, min(int(syntax.Offset), len(text))-1)], "\n")
		return amendment, fmt.Errorf("%s:%d: invalid JSON: %w", path, line, syntax)
	}
	if err == nil {
		err = folderOf(path, under).attach(amendment.Evidence)
	}
	if err != nil {
		return amendment, fmt.Errorf("%s: %w", path, err)
	}
	return amendment, nil
}

// Text returns a whole file of at most limit bytes; "-" is standard input.
func Text(path string, limit int) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
	}
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", fmt.Errorf("%s is over the limit of %d bytes", path, limit)
	case !utf8.Valid(text):
		return "", fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	return string(text), nil
}
