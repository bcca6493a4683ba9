package shell

import (
	"cmp"
	"errors"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"archimedes/internal/sys/environ"
)

// What is decided here matters only on Windows, but works on strings alone so that it is tested everywhere.

// NativePath turns Git Bash's spelling of a path into that of Windows: /c/x is C:\x, and /tmp is the user's temporary
// directory. Elsewhere it changes nothing.
func NativePath(typed string) string {
	if runtime.GOOS != "windows" {
		return typed
	}
	return windowsPath(typed, os.TempDir())
}

func windowsPath(typed, temp string) string {
	if !strings.HasPrefix(typed, "/") || strings.HasPrefix(typed, "//") {
		return typed
	}
	// Cleaning comes first, since .. can lead from one mount to another.
	clean := path.Clean(strings.ReplaceAll(typed, `\`, "/"))
	if clean == "/tmp" || strings.HasPrefix(clean, "/tmp/") {
		return temp + strings.ReplaceAll(clean[len("/tmp"):], "/", `\`)
	}
	for _, mount := range []string{"/", "/mnt/", "/cygdrive/"} {
		rest, mounted := strings.CutPrefix(clean, mount)
		drive, rest, _ := strings.Cut(rest, "/")
		drive = strings.ToUpper(drive)
		if mounted && len(drive) == 1 && drive >= "A" && drive <= "Z" {
			return drive + `:\` + strings.ReplaceAll(rest, "/", `\`)
		}
	}
	return typed
}

// findGitBash prefers Git's bin\bash.exe, which unlike its usr\bin\bash.exe puts ls and the rest on the PATH.
func findGitBash(env environ.Env, exists func(path string) bool) (string, error) {
	var candidates, others []string
	for _, install := range [][2]string{
		{"ProgramFiles", `\Git`}, {"ProgramFiles(x86)", `\Git`}, {"LOCALAPPDATA", `\Programs\Git`},
	} {
		if base := env.Get(install[0]); base != "" {
			candidates = append(candidates, base+install[1]+`\bin\bash.exe`)
		}
	}
	for dir := range strings.SplitSeq(env.Get("PATH"), ";") {
		dir = strings.TrimRight(strings.ReplaceAll(strings.Trim(dir, `"`), "/", `\`), `\`)
		if !strings.Contains(dir, `:\`) && !strings.HasPrefix(dir, `\\`) {
			continue
		}
		if exists(dir + `\git.exe`) {
			// git.exe is in cmd, bin or mingw64\bin of its installation, or among Scoop's shims.
			parent := parentDir(dir)
			candidates = append(candidates,
				parent+`\bin\bash.exe`, parentDir(parent)+`\bin\bash.exe`, parent+`\apps\git\current\bin\bash.exe`)
		}
		others = append(others, dir+`\bash.exe`)
	}
	for _, path := range append(candidates, others...) {
		if !isWSLLauncher(path) && exists(path) {
			return path, nil
		}
	}
	return "", errors.New("found no bash; install Git for Windows, or set shellPath in settings.json")
}

func parentDir(path string) string {
	return path[:max(0, strings.LastIndexByte(path, '\\'))]
}

func isWSLLauncher(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc([]string{`\system32`, `\sysnative`, `\windowsapps`}, func(dir string) bool {
		return strings.HasSuffix(path, dir+`\bash.exe`) || strings.HasSuffix(path, dir+`\wsl.exe`)
	})
}

func isPOSIXShell(path string) bool {
	name := strings.ToLower(path[strings.LastIndexAny(path, `\/`)+1:])
	return slices.Contains([]string{"bash", "sh", "dash", "zsh"}, strings.TrimSuffix(name, ".exe"))
}

// redirectNul sends redirections to nul to /dev/null instead. Git Bash would create a file of that name, which
// Windows programs cannot delete.
func redirectNul(script string) string {
	if !strings.Contains(strings.ToLower(script), "nul") {
		return script
	}
	var targets []*syntax.Word
	// The statements before a syntax error do run, so they are mended too.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			break
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			if redirect, ok := node.(*syntax.Redirect); ok && targetsNul(script, redirect) {
				targets = append(targets, redirect.Word)
			}
			return true
		})
	}
	slices.SortFunc(targets, func(a, b *syntax.Word) int { return cmp.Compare(a.Pos().Offset(), b.Pos().Offset()) })
	var mended strings.Builder
	var done uint
	for _, word := range targets {
		mended.WriteString(script[done:word.Pos().Offset()] + "/dev/null")
		done = word.End().Offset()
	}
	return mended.String() + script[done:]
}

func targetsNul(script string, redirect *syntax.Redirect) bool {
	if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc || redirect.Op == syntax.WordHdoc {
		return false
	}
	target := script[redirect.Word.Pos().Offset():redirect.Word.End().Offset()]
	return strings.EqualFold(strings.Trim(target, `"'`), "nul")
}
