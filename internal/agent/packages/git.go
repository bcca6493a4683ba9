package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/shell"
)

// environment keeps ssh, which opens the terminal by itself, from asking there while nobody is watching.
func (in Installer) environment() environ.Env {
	if in.Output != nil {
		return in.Env
	}
	ssh := cmp.Or(in.Env.Get("GIT_SSH_COMMAND"), "ssh -o BatchMode=yes")
	return shell.Unattended(in.Env).With("GIT_SSH_COMMAND", ssh)
}

// git never looks above the directory: a damaged clone must not get the project round it reset.
func (in Installer) git(ctx context.Context, dir string, args ...string) (string, error) {
	runner := git.In(dir, in.environment()).WithEnv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	out, err := runner.Output(ctx, args...)
	return strings.TrimSpace(out), err
}

func (in Installer) head(ctx context.Context, p Package) string {
	commit, err := in.git(ctx, p.Dir, "rev-parse", "HEAD")
	if err != nil {
		return ""
	}
	return commit
}

// marker exists while a clone's dependencies may not be those of its commit. Pi knows it too.
func (p Package) marker() string {
	return filepath.Join(filepath.Dir(p.Dir), "."+filepath.Base(p.Dir)+".pi-update-incomplete")
}

func (in Installer) checkOut(ctx context.Context, p Package) error {
	if exists(p.Dir) {
		return in.pull(ctx, p)
	}
	if err := in.clone(ctx, p); err != nil {
		return errors.Join(err, p.removeClone())
	}
	return nil
}

func (in Installer) clone(ctx context.Context, p Package) error {
	if err := os.MkdirAll(filepath.Dir(p.Dir), 0o777); err != nil {
		return err
	}
	if _, err := in.git(ctx, p.root, "clone", "--quiet", "--", p.URL, p.Dir); err != nil {
		return err
	}
	if p.Version != "" {
		if _, err := in.git(ctx, p.Dir, "checkout", "--quiet", p.Version, "--"); err != nil {
			return err
		}
	}
	return in.installDependencies(ctx, p)
}

// pull resets a clone to its ref, or to the branch that it follows.
func (in Installer) pull(ctx context.Context, p Package) error {
	head := in.head(ctx, p)
	if head == "" {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s is not a clone: delete it, and install the package again", p.Dir))
	}
	target, err := in.fetch(ctx, p, head)
	if err != nil {
		return err
	}
	if target == head && !exists(p.marker()) {
		if p.lacksDependencies() {
			return in.installDependencies(ctx, p)
		}
		return nil
	}
	if err := writeIfAbsent(p.marker(), ""); err != nil {
		return err
	}
	if _, err := in.git(ctx, p.Dir, "reset", "--hard", target); err != nil {
		return err
	}
	// Windows cannot delete what a running agent has loaded. The package must work all the same.
	_, unclean := in.git(ctx, p.Dir, "clean", "-fdx")
	if err := in.installDependencies(ctx, p); err != nil || unclean == nil {
		return err
	}
	return errors.Join(unclean, writeIfAbsent(p.marker(), ""))
}

// fetch returns the commit that the source means now.
func (in Installer) fetch(ctx context.Context, p Package, head string) (commit string, err error) {
	const shortHash = 7
	ref := p.Version
	switch {
	case len(ref) >= shortHash && strings.HasPrefix(head, strings.ToLower(ref)):
		return head, nil
	case ref == "":
		upstream, _ := in.git(ctx, p.Dir, "rev-parse", "--abbrev-ref", "@{upstream}") // a tag follows none
		ref = "HEAD"
		if branch, ok := strings.CutPrefix(upstream, "origin/"); ok {
			ref = "refs/heads/" + branch
		}
	}
	if _, err := in.git(ctx, p.Dir, "fetch", "--quiet", "origin", ref); err != nil {
		return "", err
	}
	return in.git(ctx, p.Dir, "rev-parse", "FETCH_HEAD^{commit}")
}

func (p Package) lacksDependencies() bool {
	for name := range p.manifest().Dependencies {
		if !exists(filepath.Join(p.Dir, "node_modules", name)) {
			return true
		}
	}
	return false
}

func (in Installer) installDependencies(ctx context.Context, p Package) error {
	if exists(filepath.Join(p.Dir, "package.json")) {
		err := in.npm(ctx, p.Dir, in.Output, append([]string{"install"}, managerOf(in.NPMCommand).forClone...))
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(p.marker())
}

// removeClone also takes away the directories above it that are left empty.
func (p Package) removeClone() error {
	err := errors.Join(os.RemoveAll(p.Dir), os.RemoveAll(p.marker()))
	for dir := filepath.Dir(p.Dir); len(dir) > len(p.root); dir = filepath.Dir(dir) {
		_ = os.Remove(dir) // it fails where another package is
	}
	return err
}
