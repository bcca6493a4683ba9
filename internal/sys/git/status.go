package git

import "context"

// Status returns what git status prints with some flags. It is safe in a project that nobody has trusted, since it
// starts no program that the project's configuration names.
func (r Runner) Status(ctx context.Context, flags ...string) (string, error) {
	r, err := r.Offline().WithoutFilters(ctx)
	if err != nil {
		return "", err
	}
	// A submodule has a configuration of its own, so its files are not looked at.
	return r.Output(ctx, append([]string{"status", "--no-renames", "--ignore-submodules=dirty"}, flags...)...)
}
