package git

import (
	"context"
	"fmt"
	"strings"
)

// Status returns what git status prints with some flags. It is safe in a project that nobody has trusted, since it
// starts no program that the project's configuration names.
func (r Runner) Status(ctx context.Context, flags ...string) (string, error) {
	r = r.Offline()
	names, err := r.Output(ctx, "config", "--list", "--name-only", "-z")
	if err != nil {
		return "", err
	}
	for name := range strings.SplitSeq(names, "\x00") {
		if !strings.HasPrefix(name, "filter.") { // through which status would pass a touched file
			continue
		}
		if strings.Contains(name, "=") { // -c cannot spell it
			return "", fmt.Errorf("git status: %q cannot be switched off", name)
		}
		r = r.WithConfig(name + "=")
	}
	// A submodule has a configuration of its own, so its files are not looked at.
	return r.Output(ctx, append([]string{"status", "--no-renames", "--ignore-submodules=dirty"}, flags...)...)
}
