package changes

import (
	"strconv"
	"strings"
	"unicode"
)

const noFile = "/dev/null"

// names are a file's paths with no quotes and no prefix. An added or deleted file has the same on both sides.
type names struct {
	before, after  string
	added, deleted bool
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && strings.HasPrefix(name, `"`) {
		return legible([]byte(plain))
	}
	return name
}

// quote leaves a name as it is unless it could break its line.
func quote(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == '"' || r == '\\' }) && strings.TrimSpace(name) == name {
		return name
	}
	return strconv.Quote(name)
}

// samePath takes off the prefixes of two spellings of one path: a/ and b/, git's other pairs, or two folders.
func samePath(before, after string) (path string, same bool) {
	if before == after {
		return after, true
	}
	_, before, prefixed := strings.Cut(before, "/")
	_, after, _ = strings.Cut(after, "/")
	return after, prefixed && before == after
}

// gitNames reads the two names after "diff --git", which may hold spaces. It gives none for a rename, whose own lines have them.
func gitNames(both string) names {
	for i, r := range both {
		// Only their prefixes can make the two differ in length.
		if r != ' ' || max(2*i-len(both), len(both)-2*i) > 256 {
			continue
		}
		if path, same := samePath(unquote(both[:i]), unquote(both[i+1:])); same {
			return names{before: path, after: path}
		}
	}
	return names{}
}

// plainNames reads the names after "---" and "+++", which a tab and a time may follow.
func plainNames(before, after string) names {
	before, _, _ = strings.Cut(before, "\t")
	after, _, _ = strings.Cut(after, "\t")
	before, after = unquote(before), unquote(after)
	path, same := samePath(before, after)
	if after == noFile {
		path = strings.TrimPrefix(before, "a/")
	} else if !same {
		path = strings.TrimPrefix(after, "b/")
	}
	return names{before: path, after: path, added: before == noFile, deleted: after == noFile}
}

// side writes a name as git would, with its prefix.
func side(prefix, name string, absent bool) string {
	if absent {
		return noFile
	}
	return quote(prefix + name)
}
