package shell

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The rules are those that Rust's standard library follows for batch files.
func TestABatchFileGetsItsArgumentsAsTheyAre(t *testing.T) {
	for arg, want := range map[string]string{
		"-y": "-y", "@scope/name@1.2": "@scope/name@1.2", `C:\dir\é`: `C:\dir\é`, "": `""`,
		"a b": `"a b"`, "http://h/?a=1&b=2": `"http://h/?a=1&b=2"`, "a|b>c^(d)!": `"a|b>c^(d)!"`, "k=v": `"k=v"`,
		`a" & b`: `"a"" & b"`, `C:\dir\`: `"C:\dir\\"`, `a\\"b\c`: `"a\\\\""b\c"`, "%PATH%": `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		line, err := batchLine(`C:\Program Files\nodejs\npx.cmd`, []string{arg})
		require.NoError(t, err)
		assert.Equal(t, `cmd.exe /e:ON /v:OFF /d /c ""C:\Program Files\nodejs\npx.cmd" `+want+`"`, line)
	}
	_, err := batchLine("pi.cmd", []string{"one\ntwo"})
	assert.ErrorContains(t, err, "line break")
}

func TestBatchFilesAreKnownByTheirNames(t *testing.T) {
	for program, want := range map[string]bool{
		`C:\a\npm.CMD`: true, "x.bat": true, "x.bat. .": true, `C:\a.cmd\node.exe`: false, "cmd": false,
	} {
		assert.Equal(t, want, isBatch(program), program)
	}
}
