// Package manual lets tests read the examples in the docs, and keep the generated parts of the docs current. Only
// tests import it.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Page is one Markdown file.
type Page struct {
	// Path starts at the repository's root, and has slashes.
	Path string
	// Prose is the text without its fenced blocks, which are the Examples.
	Prose    string
	Examples []Example
}

// Example is a fenced block. After "```json settings.json", its Language is json and its Tag is settings.json.
type Example struct {
	Language, Tag string
	Text          string
	// Place is its page and line, for messages.
	Place string
}

// Root returns the repository's root, which a test runs in or below.
func Root(t testing.TB) string {
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "the test does not run in the repository")
		dir = filepath.Dir(dir)
	}
}

// Pages returns those at the repository's root and in docs.
func Pages(t testing.TB) (pages []Page) {
	root := os.DirFS(Root(t))
	paths, err := fs.Glob(root, "*.md")
	require.NoError(t, err)
	require.NoError(t, fs.WalkDir(root, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			paths = append(paths, name)
		}
		return err
	}))
	for _, name := range paths {
		pages = append(pages, Read(t, name))
	}
	return pages
}

// Read returns the page at a path from the repository's root.
func Read(t testing.TB, name string) Page {
	page := Page{Path: name}
	var prose strings.Builder
	var open *Example
	for i, line := range strings.SplitAfter(text(t, name), "\n") {
		info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			language, tag, _ := strings.Cut(info, " ")
			open = &Example{Language: language, Tag: tag, Place: fmt.Sprintf("%s:%d", name, i+1)}
		case isFence:
			page.Examples = append(page.Examples, *open)
			open = nil
		case open != nil:
			open.Text += line
		default:
			prose.WriteString(line)
		}
	}
	require.Nil(t, open, "a fence is not closed")
	page.Prose = prose.String()
	return page
}

func text(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join(Root(t), name))
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// Generated checks that a page has want between "<!-- generated: BLOCK -->" and "<!-- end generated -->".
// UPDATE=1 writes it there instead.
func Generated(t testing.TB, name, block, want string) {
	t.Helper()
	start, end := "<!-- generated: "+block+" -->\n", "<!-- end generated -->"
	before, rest, _ := strings.Cut(text(t, name), start)
	got, after, found := strings.Cut(rest, end)
	require.True(t, found, "%s lacks the markers of %q", name, block)
	want = "\n" + strings.TrimSpace(want) + "\n\n"
	if os.Getenv("UPDATE") == "" {
		assert.Equal(t, want, got, `%s is out of date: run "make generate"`, name)
	} else if got != want {
		require.NoError(t, os.WriteFile(filepath.Join(Root(t), name), []byte(before+start+want+end+after), 0o644))
	}
}

// Header starts a table.
func Header(titles ...string) string {
	return "\n" + Row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

// Row is a line of a table.
func Row(cells ...string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	return row.String() + "|\n"
}

// Code lists values as code, with commas. It leaves out those that are nil or empty.
func Code[T any](values ...T) string {
	var spans []string
	for _, value := range values {
		if word := fmt.Sprint(value); any(value) != nil && word != "" {
			spans = append(spans, "`"+word+"`")
		}
	}
	return strings.Join(spans, ", ")
}
