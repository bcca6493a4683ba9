package shell

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/sys/environ"
)

func TestGitBashsPathsBecomeThoseOfWindows(t *testing.T) {
	for typed, want := range map[string]string{
		"/c/x/y": `C:\x\y`, "/D": `D:\`, "/mnt/c/x": `C:\x`, "/cygdrive/e/x": `E:\x`,
		"/tmp": `T:\Temp`, "/tmp/x/y": `T:\Temp\x\y`, "/tmpx": "/tmpx", "/tmp/../c/x": `C:\x`, "/c/../d/x": `D:\x`,
		"//c/share": "//c/share", "c/x": "c/x", `C:\x`: `C:\x`, "/1/x": "/1/x",
	} {
		assert.Equal(t, want, windowsPath(typed, `T:\Temp`))
	}
}

func TestFindsGitsOwnBashAndNeverTheWSLLauncher(t *testing.T) {
	const launchers = `C:\Windows\System32;C:\Users\me\AppData\Local\Microsoft\WindowsApps\;.;`
	decoys := []string{
		`C:\Windows\System32\bash.exe`, `C:\Users\me\AppData\Local\Microsoft\WindowsApps\bash.exe`, `.\bash.exe`,
	}
	for _, c := range []struct{ path, git, want string }{
		{"", "", `C:\Program Files\Git\bin\bash.exe`},
		{`"D:\My Git\cmd"`, `D:\My Git\cmd\git.exe`, `D:\My Git\bin\bash.exe`},
		{`D:/git/mingw64/bin/`, `D:\git\mingw64\bin\git.exe`, `D:\git\bin\bash.exe`},
		{`C:\scoop\shims`, `C:\scoop\shims\git.exe`, `C:\scoop\apps\git\current\bin\bash.exe`},
		{`C:\cygwin64\bin`, "", `C:\cygwin64\bin\bash.exe`},
		{"", "", ""},
	} {
		env := environ.Env{`ProgramFiles=C:\Program Files`, "PATH=" + launchers + c.path}
		found, err := findGitBash(env, func(path string) bool {
			return path == c.git || path == c.want || slices.Contains(decoys, path)
		})
		assert.Equal(t, c.want, found)
		assert.Equal(t, c.want == "", err != nil)
	}
}

func TestOnlyPOSIXShellsGetAScriptFile(t *testing.T) {
	assert.True(t, isPOSIXShell(`C:\Git\bin\BASH.EXE`))
	assert.False(t, isPOSIXShell(`C:\PowerShell\7\pwsh.exe`))
}

func TestRedirectionsToNulGoToDevNull(t *testing.T) {
	for script, want := range map[string]string{
		`dir 2>nul`:                    `dir 2>/dev/null`,
		`a > NUL 2>&1; b $(c &>"nul")`: `a > /dev/null 2>&1; b $(c &>/dev/null)`,
		">nul é $(b 2>>nul)":           ">/dev/null é $(b 2>>/dev/null)",
		"a 2>nul\nif then":             "a 2>/dev/null\nif then",
	} {
		assert.Equal(t, want, redirectNul(script))
	}
	for _, script := range []string{`echo "2>nul" nul >null.txt # >nul`, "cat >a.bat <<nul\ndir 2>nul\nnul\n"} {
		assert.Equal(t, script, redirectNul(script))
	}
}
