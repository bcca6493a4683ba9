package tools

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func project(t *testing.T) *fixture {
	return newFixture(t, map[string]string{
		".gitignore": "out/\n", ".git/config": "needle", "out/gen.go": "needle",
		"README.md": "\ufeffNeedle (a.b)\r\n", "blob": "needle\x00", "wide.txt": "\xff\xfek\x00e\x00y\x00",
		"src/a.go": "1\n2\nneedle\n4\nneedle\n6\n7\n8\nneedle\n", "src/deep/b.go": "a needle\xe9",
	})
}

func TestGrep(t *testing.T) {
	d := project(t)
	d.save("notes", "f(x")
	d.save("notes.go", "f(x")
	for want, given := range map[string]args{
		"src/a.go:3: needle\nsrc/a.go:5: needle\nsrc/a.go:9: needle\nsrc/deep/b.go:1: a needle\ufffd": {
			"pattern": "needle",
		},

		"README.md:1: Needle (a.b)":   {"pattern": `^nEEdle.*\)$`, "ignoreCase": true},
		"notes:1: f(x":                {"pattern": "f(", "literal": true, "glob": "!*.go"},
		"deep/b.go:1: a needle\ufffd": {"pattern": "needle|pin", "path": "src", "glob": "./deep/*.{go,c}"},
		"gen.go:1: needle":            {"pattern": "needle", "path": "out"},
		"wide.txt:1: key":             {"pattern": "key"},
		"(no matches)":                {"pattern": "absent"},

		"(no matches)\n\n[The file is binary, and was not searched.]": {"pattern": "needle", "path": "blob"},
		"a.go-2- 2\na.go:3: needle\na.go-4- 4\na.go:5: needle\na.go-6- 6\n\n[There are more than 2 matches; raise limit to see them.]": {
			"pattern": "needle", "path": "src/a.go", "context": 1, "limit": 2,
		},
		"a.go:3: needle\na.go:5: needle\na.go:9: needle": {"pattern": "needle", "path": "src/a.go", "limit": 3},
	} {
		assert.Equal(t, want, d.ok("grep", given), given)
	}
	assert.Contains(t, d.fails("grep", args{"pattern": "f("}), "literal=true")
	assert.Contains(t, d.fails("grep", args{"pattern": "a", "glob": "["}), "not a valid glob")
	assert.Contains(t, d.fails("grep", args{"pattern": "a", "path": "gone"}), "cannot search")
}

func TestGrepShowsALongLineAroundItsMatch(t *testing.T) {
	d := newFixture(t, map[string]string{"min.js": strings.Repeat("é", headBytes) + "needle" + strings.Repeat("é", 1000)})
	assert.Regexp(t, `^min.js:1: …é{60,}needleé{100,200}…\n\n\[Long lines`, d.ok("grep", args{"pattern": "needle"}))
	assert.True(t, d.details("grep", args{"pattern": "needle"}).LinesTruncated)
}

func TestSearchesStopAtTheirLimitsInOrder(t *testing.T) {
	d := newFixture(t, nil)
	var lines []string
	for i := range 300 {
		name := fmt.Sprintf("d%02d/f%03d", i/10, i)
		d.save(name, "hit\n"+strings.Repeat("x", 400))
		lines = append(lines, name+":1: hit")
	}
	assert.Equal(t, strings.Join(lines[:100], "\n")+"\n\n[There are more than 100 matches; raise limit to see them.]",
		d.ok("grep", args{"pattern": "hit"}))
	assert.Equal(t, 100, d.details("grep", args{"pattern": "hit"}).MatchLimitReached)
	assert.InDelta(t, maxBytes-250, d.details("grep", args{"pattern": "x", "limit": 1000}).Truncation.OutputBytes, 250)
	assert.Equal(t, 7, d.details("find", args{"pattern": "f*", "limit": 7}).ResultLimitReached)
	assert.Equal(t, 7, d.details("ls", args{"limit": 7}).EntryLimitReached)
}

func FuzzCluesNeverHideAMatch(f *testing.F) {
	f.Add(`(?i)kelvin|\bSTRASSE`, "\u212aelvin")
	f.Add(`(?i:éa)B+(c|dE)?`, "ÉABB")
	f.Add(`a\x{fffd}b|x*`, "a\xffb")
	f.Add(`[Aa]Bc`, "aBc")
	f.Fuzz(func(t *testing.T, source, line string) {
		if p, err := compilePattern(source, false, false); err == nil {
			_, found := p.find([]byte(line), new([]byte))
			require.Equal(t, p.regexp.MatchString(line), found)
		}
	})
}

func TestFind(t *testing.T) {
	d := project(t)
	for pattern, want := range map[string]string{
		"*.go":      "src/a.go\nsrc/deep/b.go",
		"src/*.go":  "src/a.go",
		"./src/**":  "src/a.go\nsrc/deep/\nsrc/deep/b.go",
		"**/deep/*": "src/deep/b.go",
		"*/":        "src/\nsrc/deep/",
		"readme*":   "README.md",
		"Readme*":   "(nothing matches)",
		".git*":     ".gitignore",

		filepath.Join(d.Dir, "*.md"): "README.md",
	} {
		assert.Equal(t, want, d.ok("find", args{"pattern": pattern}), pattern)
	}
	assert.Contains(t, d.fails("find", args{"pattern": "../*"}), "give the directory as path")
	assert.Contains(t, d.fails("find", args{"pattern": "*", "path": "blob"}), "not a directory")
}

func TestLs(t *testing.T) {
	d := project(t)
	require.NoError(t, os.Symlink("src", d.path("link")))
	require.NoError(t, os.Symlink("gone", d.path("dangling")))
	assert.Equal(t, ".git/\n.gitignore\nblob\ndangling\nlink/\nout/\nREADME.md\nsrc/\nwide.txt", d.ok("ls", nil))
	assert.Equal(t, "(empty directory)", d.ok("ls", args{"path": t.TempDir()}))
}

// BenchmarkSearch goes through the source of Go's standard library.
func BenchmarkSearch(b *testing.B) {
	d := newFixture(b, nil)
	d.Dir = filepath.Join(build.Default.GOROOT, "src")
	for name, given := range map[string]args{
		"grep/literal":    {"pattern": "ErrShortDst"},
		"grep/regexp":     {"pattern": `func \w+Deadline\(`},
		"grep/ignoreCase": {"pattern": "errshortdst", "ignoreCase": true},
		"find/name":       {"pattern": "*_plan9.go"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				d.ok(name[:4], given)
			}
		})
	}
}
