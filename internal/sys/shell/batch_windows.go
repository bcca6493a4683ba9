package shell

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// quoteForBatch has cmd.exe run a batch file. Windows would do so too, but with arguments quoted by other rules.
func quoteForBatch(cmd *exec.Cmd) {
	if cmd.Err != nil {
		return
	}
	program := cmd.Path
	if found, err := exec.LookPath(program); err == nil && filepath.IsAbs(program) {
		program = found // Start would add the extension
	}
	if !isBatch(program) {
		return
	}
	line, lineErr := batchLine(filepath.FromSlash(program), cmd.Args[1:])
	system, err := windows.GetSystemDirectory()
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.Err = cmp.Or(lineErr, err)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
}
