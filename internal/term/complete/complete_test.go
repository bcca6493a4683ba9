package complete

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

// drafts returns what each item would make of the draft.
func drafts(before string, offer Offer) (after []string) {
	for _, item := range offer.Items {
		after = append(after, before[:len(before)-offer.Replace]+item.Insert)
	}
	return after
}

func create(t *testing.T, dir string, paths ...string) {
	for _, path := range paths {
		path = filepath.Join(dir, path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte("build/\n"), 0o644))
	}
}

func newProject(t *testing.T, paths ...string) *Files {
	home := t.TempDir()
	create(t, home, "notes/plan.md")
	create(t, filepath.Join(home, "project"), paths...)
	return NewFiles(environ.Env{"HOME=" + home, "USERPROFILE=" + home}, filepath.Join(home, "project"))
}

func TestCommandsPutExactAndPrefixMatchesFirst(t *testing.T) {
	var items []Item
	for _, name := range []string{"/scoped-models", "/settings", "/models-list", "/session", "/model"} {
		items = append(items, Item{Label: name, Insert: name})
	}
	for before, want := range map[string][]string{
		"/":       {"/scoped-models", "/settings", "/models-list", "/session", "/model"},
		"/MODEL":  {"/model", "/models-list", "/scoped-models"},
		"/se":     {"/settings", "/session", "/scoped-models"},
		"/stg":    {"/settings"},
		"/model ": nil, "/usr/bin": nil, "model": nil, "": nil, //nolint:gocritic // the space ends the name
	} {
		assert.Equal(t, want, drafts(before, Commands(before, items)), before)
	}
}

func TestOnlyAnAtThatStartsAWordWantsFiles(t *testing.T) {
	for _, before := range []string{"@", "see @ma", "a\n@x", "(@x", `@"my fi`, `say "hi @x`, "看，@x", "@types/node@2"} {
		assert.True(t, WantsFiles(before), before)
	}
	for _, before := range []string{"", "me@example.com", "@done ", `@"my file" `, "@x\n", `"quoted`} {
		assert.False(t, WantsFiles(before), before)
	}
}

func TestFilesComplete(t *testing.T) {
	files := newProject(t, ".gitignore", ".git/main", "main.go", "Makefile", "cmd/app/main.go", "cmd/domain.go",
		"build/main.o", "my docs/read me.md", "文档/说明.md")
	for before, want := range map[string][]string{
		"see @main":   {"see @main.go ", "see @cmd/app/main.go ", "see @cmd/domain.go "},
		"@cam":        {"@cmd/app/main.go ", `@"my docs/read me.md" `},
		"@":           {"@cmd/", `@"my docs/`, "@文档/", "@Makefile ", "@main.go ", "@.gitignore "},
		"@cmd/":       {"@cmd/app/", "@cmd/domain.go "},
		"@app/main":   {"@cmd/app/main.go "},
		"@说明":         {"@文档/说明.md "},
		"@readme":     {`@"my docs/read me.md" `},
		`@"my docs/r`: {`@"my docs/read me.md" `},
		"@build/":     {"@build/main.o "},
		"@~/no":       {"@~/notes/"},
		"@../notes/":  {"@../notes/plan.md "},
		"@zzz":        nil,

		"cat ma":         {"cat Makefile ", "cat main.go "},
		"cat ./cmd/":     {"cat ./cmd/app/", "cat ./cmd/domain.go "},
		"--out=bu":       {"--out=build/"},
		"my":             {`"my docs/`},
		`cat "my docs/`:  {`cat "my docs/read me.md" `},
		"~":              {"~/"},
		"..":             {"../"},
		".giti":          {".gitignore "},
		"~/notes/p":      {"~/notes/plan.md "},
		"missing/folder": nil,
	} {
		assert.Equal(t, want, drafts(before, files.Complete(t.Context(), before)), before)
	}
}

func TestTheIndexIsKeptBriefly(t *testing.T) {
	files := newProject(t, "src/old.go")
	synctest.Test(t, func(t *testing.T) {
		assert.Len(t, files.Complete(t.Context(), "@.go").Items, 1)
		create(t, files.dir, "src/new.go")
		assert.Len(t, files.Complete(t.Context(), "@.go").Items, 1)
		time.Sleep(minLife + time.Second)
		assert.Len(t, files.Complete(t.Context(), "@.go").Items, 2)
	})
}

func TestAWalkStopsAtItsLimitAndATypedPathStillLeadsBeyond(t *testing.T) {
	files := newProject(t, "a1.go", "a2.go", "a3.go", "z/last.go")
	files.index.limit = 2
	assert.Len(t, files.Complete(t.Context(), "@.go").Items, 2)
	assert.Equal(t, []string{"@z/last.go "}, drafts("@z/l", files.Complete(t.Context(), "@z/l")))
}

func TestACancelledQueryOffersNothingAndSpoilsNothing(t *testing.T) {
	files := newProject(t, "src/main.go")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Empty(t, files.Complete(ctx, "@main").Items)
	assert.Len(t, files.Complete(t.Context(), "@main").Items, 1)
}

func manyPaths(count int) []string {
	paths := make([]string, count)
	for i := range paths {
		paths[i] = fmt.Sprintf("services/area%d/internal/package%d/handler_%d.go", i/5000, i/50, i)
	}
	return paths
}

func TestTheBestMatchIsFoundAmongMany(t *testing.T) {
	found := search(t.Context(), append(manyPaths(3*searchBatch), "z/handler"), "handler")
	assert.Len(t, found, maxItems)
	assert.Equal(t, "z/handler", found[0])
}

func FuzzTheWordIsTheEndOfTheDraft(f *testing.F) {
	for _, seed := range []string{`a @"b c`, `"@`, "，@x", `"a" "`, "/a\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		w := lastWord(before)
		typed := before[len(before)-w.size:]
		require.True(t, strings.HasSuffix(filepath.ToSlash(typed), w.path))
		require.True(t, utf8.ValidString(typed) || !utf8.ValidString(before))
		search(t.Context(), []string{"a/", "a/b c"}, strings.ReplaceAll(w.path, "\x00", "")) // the editor admits no NUL
	})
}

func BenchmarkSearchInHalfAMillionPaths(b *testing.B) {
	paths := manyPaths(500_000)
	for _, query := range []string{"h", "handler_4999", "readme", "area7hand"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				search(b.Context(), paths, query)
			}
		})
	}
}
