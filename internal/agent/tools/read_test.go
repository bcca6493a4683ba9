package tools

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/llm"
	"archimedes/tool"
)

func TestReadGivesNonEmptyValidText(t *testing.T) {
	for content, want := range map[string]string{
		"a\r\nb\n":              "a\r\nb\n",
		"\ufeffa":               "a",
		"\xff\xfeh\x00\xe9\x00": "hé",
		"\xfe\xff\x00h\x00\xe9": "hé",
		"":                      "(empty file)",
		"\r\n":                  "(only white space)",
		"GIF89a is a format\n":  "GIF89a is a format\n",
		"caf\xe9\n":             "caf\ufffd\n\n[Bytes that are not UTF-8 show as \ufffd; edit keeps them.]",
	} {
		assert.Equal(t, want, newFixture(t, map[string]string{"a": content}).ok("read", args{"path": "a"}))
	}
}

func TestReadTakesARange(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "1\n2\n3\n4\n", "bin": "\x7fELF\x00"})
	assert.Equal(t, "2\n3\n\n[Lines 2-3 of 4. Go on with offset=4.]",
		d.ok("read", args{"file_path": "a", "offset": "2", "limit": 2}))
	assert.Equal(t, "1\n2\n3\n4\n", d.ok("read", args{"path": "a", "offset": nil, "limit": 4}))
	assert.Equal(t, "cannot read a: offset 5 is past its end; it has 4 lines",
		d.fails("read", args{"path": "a", "offset": 5}))
	assert.Contains(t, d.fails("read", args{"path": "a", "offset": -1}), "negative")
	assert.Equal(t, ". is a directory:\na\nbin", d.ok("read", args{"path": "."}))
	assert.Contains(t, d.fails("read", args{"path": "gone"}), "cannot read gone: ")
	assert.Contains(t, d.fails("read", args{"path": "bin"}), "binary file of 5 bytes")
}

func TestReadSaysWhatItLeavesOut(t *testing.T) {
	d := newFixture(t, map[string]string{
		"many": strings.Repeat("x\n", 2500), "wide": "x" + strings.Repeat("😀", 50_000) + "\nlast",
	})
	assert.True(t, strings.HasSuffix(d.ok("read", args{"path": "many"}),
		"x\n\n[Lines 1-2000 of 2500. Go on with offset=2001.]"))
	cut := d.details("read", args{"path": "many"}).Truncation
	assert.Equal(t, []any{"lines", 2000, 2500, 5000}, []any{
		cut.TruncatedBy, cut.OutputLines, cut.TotalLines, cut.TotalBytes,
	})

	text := d.ok("read", args{"path": "wide"})
	assert.True(t, utf8.ValidString(text))
	assert.True(t, strings.HasSuffix(text,
		"😀\n\n[Line 1 is cut at 50 KB; use bash for the rest of it. Lines 1-1 of 2. Go on with offset=2.]"))
	assert.Equal(t, "last", d.ok("read", args{"path": "wide", "offset": 2}))
}

func TestPagesAddUpToTheFile(t *testing.T) {
	d := newFixture(t, nil)
	rapid.Check(t, func(rt *rapid.T) {
		var lines strings.Builder
		for _, length := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 4000, maxBytes / 2, maxBytes - 1}), 1,
			8).Draw(rt, "lengths") {
			lines.WriteString(strings.Repeat("x", length) + "\n")
		}
		content := lines.String() + rapid.SampledFrom([]string{"", "open"}).Draw(rt, "end")
		limit, got := rapid.IntRange(1, 5).Draw(rt, "limit"), ""
		for first, more := 1, true; more; {
			part, err := excerptOf(&openFile{head: []byte(content)}, first, limit)
			require.NoError(rt, err)
			require.Equal(rt, countLines(content), part.linesBefore+part.lines+part.linesAfter)
			got, first, more = got+string(part.text), first+part.lines, part.linesAfter > 0
		}
		require.True(rt, got == content)
	})
	d.save("big", strings.Repeat("123456789\n", headBytes/5)+"end")
	assert.Equal(t, "end", d.ok("read", args{"path": "big", "offset": headBytes/5 + 1}))
}

func TestReadOfAHugeFileTakesLittleMemory(t *testing.T) {
	d := newFixture(t, map[string]string{"huge": strings.Repeat("line\n", 5000)})
	require.NoError(t, os.Truncate(d.path("huge"), 5<<30))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text := d.ok("read", args{"path": "huge", "limit": 10})
	runtime.ReadMemStats(&after)
	assert.Equal(t, strings.Repeat("line\n", 10)+"\n[Lines 1-10 of a 5 GB file. Go on with offset=11.]", text)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))
	assert.Contains(t, d.fails("edit", args{"path": "huge", "oldText": "a", "newText": "b"}), "over the limit of 64 MB")
}

func TestReadFitsAnImageToTheModel(t *testing.T) {
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 100, 50))))
	d := newFixture(t, map[string]string{"shot.txt": picture.String(), "cut.png": picture.String()[:50]})
	d.ImageLimit = func() llm.ImageSize { return llm.ImageSize{MaxWidth: 10} }
	result := d.call(t.Context(), "read", args{"path": "shot.txt"})
	require.Len(t, result.Content, 2)
	assert.Contains(t, result.Content[0].Text, "Shown at 10x5. The original is 100x50")
	assert.Equal(t, "image/png", result.Content[1].MimeType)
	assert.Contains(t, d.fails("read", args{"path": "cut.png"}), "damaged")
}

func TestPathsResolveAsPeopleTypeThem(t *testing.T) {
	const screenshot = "Capture d’e\u0301cran 1.02\u202fPM.png"
	d := newFixture(t, map[string]string{"a b": "", "@types/x": "", "cafe\u0301’s/" + screenshot: "", "‘x": "", "’x": ""})
	for typed, want := range map[string]string{
		"@a b":                               d.path("a b"),
		"a\u00a0b":                           d.path("a b"),
		"@types/new":                         d.path("@types/new"),
		"~/x":                                filepath.Join(d.Env().Home(), "x"),
		"café's/Capture d'écran 1.02 PM.png": d.path("cafe\u0301’s/" + screenshot),
		"café's/new":                         d.path("cafe\u0301’s/new"),
		"'x":                                 d.path("'x"),

		"file:///" + strings.TrimPrefix(filepath.ToSlash(d.Dir), "/") + "/a%20b": d.path("a b"),
	} {
		assert.Equal(t, want, ResolvePath(d.Env(), d.Dir, typed))
	}
}

func TestLetterCaseMakesAnotherFileOnlyWhereItDoesOnDisk(t *testing.T) {
	assert.Equal(t, keyOn("windows", `C:\x`), keyOn("windows", `c:\X`))
	assert.NotEqual(t, keyOn("linux", "/x"), keyOn("linux", "/X"))
}

func BenchmarkRead8KB(b *testing.B) {
	d := newFixture(b, map[string]string{"main.go": strings.Repeat("\tfmt.Println(\"a line of ordinary code\")\n", 205)})
	read := d.tool("read")
	for b.Loop() {
		prepared, _ := read.Prepare([]byte(`{"path":"main.go"}`))
		if _, err := read.Run(b.Context(), tool.Call{Args: prepared}); err != nil {
			b.Fatal(err)
		}
	}
}
