//go:build e2e

package e2e

import (
	"os/exec"
	"slices"

	"github.com/stretchr/testify/require"
)

// behind returns our binary as the last arguments of a launcher, which must become it.
func (w *world) behind(launcher []string, args ...string) *exec.Cmd {
	cmd := w.command(archimedes)
	cmd.Args = slices.Concat(launcher, []string{cmd.Path}, args)
	var err error
	cmd.Path, err = exec.LookPath(launcher[0])
	require.NoError(w.t, err)
	return cmd
}

// capped returns our binary with 1 GB of memory.
func (w *world) capped(args ...string) *exec.Cmd {
	return w.behind([]string{"prlimit", "--data=1073741824"}, args...)
}

// mounted returns our binary in a mount namespace of its own, which a script prepares.
func (w *world) mounted(script string, args ...string) *exec.Cmd {
	return w.behind([]string{"unshare", "--mount", "sh", "-ec", script + `; cd "$HOME/project"; exec "$@"`, "sh"}, args...)
}
