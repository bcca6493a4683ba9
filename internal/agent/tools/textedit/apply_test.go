package textedit

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "500")
	m.Run()
}

func TestApply(t *testing.T) {
	for name, c := range map[string]struct{ content, old, new, want string }{
		"LF against CRLF":         {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		"CRLF against LF":         {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"mixed endings stay":      {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nd", "a\r\nB\nc\r\nd\n"},
		"from a line break":       {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"up to half a line break": {"a\r\nb\r\n", "a\r", "x\r", "x\r\nb\r\n"},
		"after an open last line": {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"BOM":                     {"\ufeffa\n", "a", "b", "\ufeffb\n"},
		"BOM in oldText":          {"\ufeffa\n", "\ufeffa", "b", "\ufeffb\n"},
		"Latin-1":                 {"caf\xe9 = 1\n", "= 1", "= 2", "caf\xe9 = 2\n"},
		"GBK quoted as shown": {
			"// \xc4\xe3\xba\xc3\nx\nx\n", "\ufffd\ufffd\ufffd\ufffd\nx", "\ufffd\ufffd\ufffd\ufffd\ny",
			"// \xc4\xe3\xba\xc3\ny\nx\n",
		},
		"loose, in its span only": {"“a” — f(“b”) — “c”  \n", `f("b")`, "g()", "“a” — g() — “c”  \n"},
		"loose, quoted lines":     {"“a”\u00a0b  \nc\t\nd", "\"a\" b\nc", "\"a\" b\nC", "“a”\u00a0b  \nC\t\nd"},
		"exact before loose":      {"“a” \"a\"", `"a"`, "b", "“a” b"},
		"no substitutions":        {"a", "a", "$& $1 \\1", "$& $1 \\1"},
	} {
		change, err := Apply(c.content, edits(c.old, c.new))
		require.NoError(t, err, name)
		assert.Equal(t, c.want, change.After, name)
	}
}

// edits takes old and new texts in turn.
func edits(texts ...string) (list []Edit) {
	for pair := range slices.Chunk(texts, 2) {
		list = append(list, Edit{Old: pair[0], New: pair[1]})
	}
	return list
}

func TestReplacingAllIsWhatTheStandardLibraryDoes(t *testing.T) {
	text := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("abé\n")), least, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		old, replacement := text(1, 3).Draw(t, "old"), text(0, 3).Draw(t, "new")+"!"
		content := "\n" + text(0, 20).Draw(t, "before") + old + text(0, 20).Draw(t, "after")
		endings := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
		change, err := Apply(endings.Replace(content), []Edit{{Old: old, New: replacement, All: true}})
		require.NoError(t, err)
		assert.Equal(t, endings.Replace(strings.ReplaceAll(content, old, replacement)), change.After)
		assert.Equal(t, strings.Count(content, old), change.Replacements())
	})
}

func TestEditsAllLookAtTheOriginal(t *testing.T) {
	change, err := Apply("a b", edits("b", "a", "a", "b"))
	require.NoError(t, err)
	assert.Equal(t, "b a", change.After)
}

func TestApplyRefuses(t *testing.T) {
	for _, c := range []struct {
		content string
		edits   []Edit
		want    string
	}{
		{"x\ny\nx\n", edits("x", "z"), "more than once, at lines 1, 3;"},
		{"aaa", edits("aa", "b"), "more than once"},
		{"“a”\n„a”", edits(`"a"`, "b"), "more than once, at lines 1, 2;"},
		{strings.Repeat("x\n", 50), edits("x", "z"), "10, and more;"},
		{"abc", edits("bc", "x", "ab", "y"), "edits[1] and edits[0] overlap"},
		{"abc", edits("", "x"), "oldText is empty"},
		{
			"{\n\treturn a + b\n}",
			edits("return a - b", "return a + b"),
			"(newText is, at line 2, so this edit may have been made already)",
		},
		{"a\r\nb", edits("a\r\nb", "a\nb"), "nothing would change"},
		{"abc", edits(
			"q", "x", "a", "x", "r", "x",
		), "edits[2]: oldText is not in the file, nor is anything like it; read the file again\nnone of"},
		{"caf\xe9 = 1", edits("caf\ufffd = 1", "caf\ufffd = 2"), "must be ASCII"},
		{"caf\xe9 = 1", edits("1", "é"), "must be ASCII"},
		{"\x81\x41", edits("A", "B"), "inside a character"},
	} {
		_, err := Apply(c.content, c.edits)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestFailedEditShowsTheNearestMatch(t *testing.T) {
	const content = "package p\n\nfunc add(a, b int) int {\n\treturn a + b\n}\n\nfunc multiply(a, b int) int {\n\treturn a * b\n}\n"
	_, err := Apply(content, edits("func multiply(x, y int) int {\n\treturn x * y\n", ""))
	assert.EqualError(t, err,
		"oldText is not in the file. The nearest match, from line 7:\nfunc multiply(a, b int) int {\n\treturn a * b")
	_, err = Apply(content, edits("    return a + b\n}", ""))
	assert.EqualError(t, err,
		"oldText is not in the file. The nearest match, which differs only in white space, from line 4:\n\treturn a + b\n}")

	long := numbered(200)
	_, err = Apply(long, edits(strings.Replace(long, "line 150\n", "line 15O\n", 1), ""))
	assert.ErrorContains(t, err, "from line 146:\nline 146\n")
}

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func TestDiffShowsChangesWithContext(t *testing.T) {
	change, err := Apply(numbered(30), edits("line 7\n", "seven\nmore\n", "line 29\nline 30\n", "line 29"))
	require.NoError(t, err)
	diff := change.Diff("f")
	assert.Equal(t, 7, diff.FirstChangedLine)
	assert.Equal(t, `    ...
  3 line 3
  4 line 4
  5 line 5
  6 line 6
- 7 line 7
+ 7 seven
+ 8 more
  8 line 8
  9 line 9
 10 line 10
 11 line 11
    ...
 25 line 25
 26 line 26
 27 line 27
 28 line 28
-29 line 29
-30 line 30
+30 line 29`, diff.Display)
}

func awkwardText() *rapid.Generator[string] {
	pieces := []string{
		"a", "b", "\n", "\n", "\r\n", "\r", " ", "\t", "“", `"`, "—", "\u00a0", "é", "\xe9", "\xc4\xe3", "\ufeff",
		"\n1\n2\n3\n4\n5\n",
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(p []string) string {
		return strings.Join(p, "")
	})
}

// The markers make the span unique and say where it is, with no help from the code under test.
func checkSpan(t require.TestingT, before, inside, after, replacement string) {
	content := before + "<" + inside + ">" + after
	// A model sees U+FFFD for a broken byte, and types plain quotes and LF.
	typed := strings.Map(Plain, "<"+strings.ReplaceAll(inside, "\r\n", "\n")+">")
	change, err := Apply(content, edits(typed, "["+replacement+"]"))
	require.NoError(t, err)
	middle, ok := strings.CutPrefix(change.After, before+"[")
	require.True(t, ok, "%q became %q", content, change.After)
	middle, ok = strings.CutSuffix(middle, "]"+after)
	require.True(t, ok, "%q became %q", content, change.After)
	require.Equal(t, strings.Join(strings.Fields(replacement), ""), strings.Map(Plain, withoutSpace(middle)))
	require.LessOrEqual(t, strings.Count(middle, "\ufffd"), strings.Count(inside, "\ufffd"))
}

func TestEditChangesNoByteOutsideItsSpan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkSpan(t, awkwardText().Draw(t, "before"), awkwardText().Draw(t, "inside"), awkwardText().Draw(t, "after"),
			rapid.StringMatching(`[ab"\n ]{0,12}`).Draw(t, "replacement"))
	})
}

func FuzzEditChangesNoByteOutsideItsSpan(f *testing.F) {
	f.Add("\ufeffcaf\xe9 \r\n", "“a”  \r\nb\n", "\r\r\n\xc4", "a\nb")
	f.Fuzz(func(t *testing.T, before, inside, after, replacement string) {
		if strings.ContainsAny(before+inside+after, "<>") ||
			strings.ContainsFunc(replacement, func(r rune) bool { return r > '~' }) {
			t.Skip()
		}
		checkSpan(t, before, inside, after, replacement)
	})
}

func FuzzAnyEditIsRefusedOrDescribed(f *testing.F) {
	f.Add("a  \r\n“b”\nc", "a\n\"b\"", "x\n", "c", "")
	f.Fuzz(func(t *testing.T, content, old1, new1, old2, new2 string) {
		change, err := Apply(content, edits(old1, new1, old2, new2))
		if err != nil {
			return
		}
		oldLines, newLines := linesOf(content), linesOf(change.After)
		rebuilt, done := "", 0
		for _, h := range change.hunks() {
			rebuilt += strings.Join(oldLines[done:h.oldStart], "") + strings.Join(newLines[h.newStart:h.newEnd()], "")
			done = h.oldEnd()
		}
		require.Equal(t, change.After, rebuilt+strings.Join(oldLines[done:], ""))
		require.NotEmpty(t, change.Diff("f").Display)
	})
}

func TestGitAppliesThePatch(t *testing.T) {
	dir := t.TempDir()
	var patches strings.Builder
	want := map[string]string{}
	for seed := range 200 {
		text := func(n int) string { return awkwardText().Example(seed*10 + n) }
		content := text(0) + "<1>" + text(1) + "<2>\n<3>" + text(2)
		newText := rapid.StringMatching(`[ab\n]{0,6}`)
		change, err := Apply(content, edits(
			"<1>", newText.Example(seed), "<2>\n", newText.Example(seed+1), "<3>", "",
		))
		require.NoError(t, err)
		name := fmt.Sprint("f", seed)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		patches.WriteString(change.Diff(name).Patch)
		want[name] = change.After
	}
	git := exec.Command("git", "apply", "-p0", "--whitespace=nowarn")
	git.Dir, git.Stdin, git.Env = dir, strings.NewReader(patches.String()), []string{
		"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
	}
	output, err := git.CombinedOutput()
	require.NoError(t, err, string(output))
	for name, after := range want {
		got, _ := os.ReadFile(filepath.Join(dir, name))
		require.Equal(t, after, string(got), name)
	}
}

func BenchmarkApply(b *testing.B) {
	content := numbered(100_000)
	for name, old := range map[string]string{"found": "line 50000\n", "missed": "line 50000\nline 5OOO1\n"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if change, err := Apply(content, edits(old, "x\n")); err == nil {
					change.Diff("f")
				}
			}
		})
	}
}
