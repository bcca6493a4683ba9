package digest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

// The files in testdata are what the real programs printed.
func TestAFailureIsExplainedByItsFirstMessage(t *testing.T) {
	for name, wanted := range map[string][]string{
		"go-test":     {"--- FAIL: TestTotal", "a_test.go:3: Total() = 3, want 4"},
		"go-test-v":   {"a_test.go:3: Total() = 3, want 4"},
		"go-panic":    {"--- FAIL: TestIndex", "index out of range [3]"},
		"go-build":    {"imported and not used", "undefined: total"},
		"pytest":      {"test_total", "E       assert 3 == 4"},
		"python":      {"JSONDecodeError: Expecting property name"},
		"npm-test":    {"not ok 2 - total", "3 !== 4"},
		"npm-missing": {`Missing script: "nope"`},
		"node-spec":   {"total", "3 !== 4"},
		"vitest":      {"v.test.js > total", "expected { a: 3 } to deeply equal { a: 4 }"},
		"tsc":         {"TS2322", "TS2304"},
		"cargo-build": {"mismatched types", "src/lib.rs:2:18"},
		"cargo-test":  {"src/lib.rs:2:21", "left: 3", "right: 4"},
		"make":        {"m.c:2:24: error:", "Error 1"},
	} {
		output, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
		require.NoError(t, err)
		before := strings.Repeat("getting ready\n", 10)
		picked, omitted := Failure(before + string(output) + "\n[Exit code 1.]")
		shown := strings.Join(picked, "\n")
		t.Logf("%s:\n%s", name, shown)
		for _, text := range append(wanted, "[Exit code 1.]") {
			assert.Contains(t, shown, text, name)
		}
		for _, noise := range []string{"getting ready", "warning:", "using the cache", "ok  "} {
			assert.NotContains(t, shown, noise, name)
		}
		assert.LessOrEqual(t, len(picked), maxReason+2, name)
		assert.GreaterOrEqual(t, omitted, 10, name)
	}
}

func TestShortOutputIsShownWhole(t *testing.T) {
	output := "--- FAIL: TestURL (0.00s)\n    a_test.go:13: wrong host\nFAIL\nFAIL shop 0.025s\nFAIL\n"
	picked, omitted := Failure(output + "\n[Exit code 1.]")
	assert.Equal(t, strings.Split(output+"[Exit code 1.]", "\n"), picked)
	assert.Zero(t, omitted)
}

func TestAComplaintIsFoundAmidOtherOutput(t *testing.T) {
	steps := strings.Repeat("step\n", 20)
	for _, complaint := range []string{
		"sh: 1: x: not found", "cp: a: No such file or directory", "[ERROR] A.java:[3,9] cannot find symbol",
		"  3:7  error  x is never used",
	} {
		picked, _ := Failure(steps + complaint + "\n" + steps + "\n[Exit code 1.]")
		assert.Equal(t, []string{complaint, "[Exit code 1.]"}, picked)
	}
	picked, _ := Failure(steps + "\n[Exit code 1.]")
	assert.Empty(t, picked)
}

func TestLinesAreCountedWithoutRemarks(t *testing.T) {
	forty := strings.Repeat("line\n", 40)
	for text, wanted := range map[string]int{
		forty: 40, strings.TrimSpace(forty): 40, forty + "\n": 41, strings.ReplaceAll(forty, "\n", "\r\n"): 40,
		forty + "\n[Lines 1-40 of 90. Go on with offset=41.]":        40,
		"a\n\n\n[Lines 1-2 of 90. Go on with offset=3.]":             2,
		forty + "\n[50 more lines in file. Use offset=41 to go on.]": 40,
		"a = 1\n\n[section]": 3, "(empty file)": 0, "(no matches)": 0,
		"cmd is a directory:\na.go\nb.go": 2, "cmd is a directory:\n(empty directory)": 0,
	} {
		count, ok := Lines(llm.Content{llm.Text(text), llm.Text("A plugin adds\nthis.")})
		assert.True(t, ok)
		assert.Equal(t, wanted, count, "%q", text)
	}
	_, ok := Lines(llm.Content{llm.Text("a.png is an image"), llm.Image("image/png", "")})
	assert.False(t, ok)
}

func FuzzFailure(f *testing.F) {
	f.Add("a\nb\nc\n--- FAIL: x\n  x.go:1: no:\n\nFAIL\n\n[Exit code 1.]")
	f.Fuzz(func(t *testing.T, output string) {
		picked, _ := Failure(output)
		assert.LessOrEqual(t, len(picked), maxReason+2)
	})
}
