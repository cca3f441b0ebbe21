package gavel_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```")
	link      = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	unslugged = regexp.MustCompile(`[^\w -]`)
)

func prose(file string) string {
	return codeBlock.ReplaceAllString(string(must(os.ReadFile(file))), "")
}

func anchors(file string) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(prose(file), -1) {
		names = append(names, strings.ReplaceAll(unslugged.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkInTheManualResolvesAndEveryPageIsListed(t *testing.T) {
	t.Parallel()
	pages := slices.Concat(must(filepath.Glob("*.md")), must(filepath.Glob("*/README.md")), must(filepath.Glob("examples/*/README.md")))
	check(fs.WalkDir(os.DirFS("."), "docs", func(path string, _ fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, "docs/"); filepath.Ext(path) == ".md" && name != "README.md" {
			if pages = append(pages, path); !strings.Contains(prose("docs/README.md"), "("+name+")") {
				t.Errorf("docs/README.md does not list %s", name)
			}
		}
		return err
	}))
	for _, page := range pages {
		for _, found := range link.FindAllStringSubmatch(prose(page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !slices.Contains(anchors(target), found[2]) {
				t.Errorf("%s: %s leads nowhere", page, found[0][1:])
			}
		}
	}
}
