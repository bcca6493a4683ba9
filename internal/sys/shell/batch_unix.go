//go:build unix

package shell

import "os/exec"

func quoteForBatch(*exec.Cmd) {}
