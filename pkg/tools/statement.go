package tools

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	wordAt      = regexp.MustCompile(`^[\w[:^ascii:]][\w$[:^ascii:]]*`).FindString
	paramAt     = regexp.MustCompile(`^:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*`).FindString
	dollarTagAt = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`).FindString
	escapedAt   = regexp.MustCompile(`(?s)^[eE]'(?:[^'\\]|\\.|'')*'`).FindString

	// dialects give the mark of a numbered parameter, and every mark that starts one of the database's own.
	dialects = map[string]struct{ numbered, native string }{
		driverSQLite:   {"?", "?$@"},
		driverPostgres: {"$", "$"},
	}
)

// statement is a query with its :name parameters numbered for the database.
type statement struct {
	text   string
	params []string
	// verb is the first word, in lower case.
	verb string
}

func parseStatement(query, driver string) (statement, error) {
	var (
		s     statement
		text  strings.Builder
		ended bool
	)
	for query != "" {
		token := nextToken(query, driver)
		query = query[len(token):]
		switch {
		case token == "":
			return s, errors.New("a quote or a comment is never closed")
		case strings.TrimSpace(token) == "" || strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
		case token == ";":
			ended = true
		case ended:
			return s, errors.New("it must be a single statement")
		case len(token) == 1 && strings.Contains(dialects[driver].native, token):
			return s, errors.New("write a parameter as :name")
		case paramAt(token) != "":
			if !slices.Contains(s.params, token[1:]) {
				s.params = append(s.params, token[1:])
			}
			token = dialects[driver].numbered + strconv.Itoa(slices.Index(s.params, token[1:])+1)
		case s.verb == "":
			s.verb = strings.ToLower(wordAt(token))
		}
		if !ended {
			text.WriteString(token)
		}
	}
	s.text = text.String()
	return s, nil
}

// nextToken returns the comment, quoted text, word, parameter or mark that
// starts the query, or "" when that is never closed. A doubled quote reads as
// two quoted texts side by side, which comes to the same.
func nextToken(query, driver string) string {
	postgres := driver == driverPostgres
	switch first := query[:1]; {
	case strings.HasPrefix(query, "--"):
		line, _, _ := strings.Cut(query, "\n")
		return line
	case strings.HasPrefix(query, "/*") && postgres:
		return nestedComment(query)
	case strings.HasPrefix(query, "/*"):
		return enclosed(query, "/*", "*/")
	case first == "'", first == `"`, first == "`" && !postgres:
		return enclosed(query, first, first)
	case first == "[" && !postgres:
		return enclosed(query, "[", "]")
	case postgres && escapedAt(query) != "":
		return escapedAt(query)
	case postgres && dollarTagAt(query) != "":
		return enclosed(query, dollarTagAt(query), dollarTagAt(query))
	case strings.HasPrefix(query, "::"):
		return "::"
	case paramAt(query) != "":
		return paramAt(query)
	case wordAt(query) != "":
		return wordAt(query)
	default:
		return first
	}
}

func enclosed(query, opening, closing string) string {
	inside, _, closed := strings.Cut(query[len(opening):], closing)
	if !closed {
		return ""
	}
	return opening + inside + closing
}

func nestedComment(query string) string {
	for i, depth := 0, 0; i+2 <= len(query); i++ {
		switch query[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			if depth--; depth == 0 {
				return query[:i+2]
			}
			i++
		}
	}
	return ""
}
