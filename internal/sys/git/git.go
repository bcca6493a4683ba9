// Package git runs git for the program's own needs.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
)

// redirections outrank the working directory, or change how paths are read. Git exports some of them to its hooks.
const redirections = "GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_PREFIX " +
	"GIT_CONFIG GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_NAMESPACE " +
	"GIT_GRAFT_FILE GIT_SHALLOW_FILE GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS " +
	"GIT_ICASE_PATHSPECS"

// CleanEnv returns an environment in which git works on the repository round its working directory.
func CleanEnv(env environ.Env) environ.Env {
	for name := range strings.FieldsSeq(redirections) {
		env = env.Without(name)
	}
	return env
}

// Runner runs git in one directory. It starts no hook, file monitor or pager, waits for no person, and takes no lock
// that it can do without.
type Runner struct {
	dir    string
	env    environ.Env
	config []string
}

// In returns the runner for a directory.
func In(dir string, env environ.Env) Runner {
	r := Runner{dir: dir, env: shell.Unattended(CleanEnv(env))}
	return r.WithEnv("GIT_OPTIONAL_LOCKS", "0").WithConfig("core.fsmonitor=", "core.hooksPath="+os.DevNull)
}

// WithEnv sets a variable.
func (r Runner) WithEnv(name, value string) Runner {
	r.env = r.env.With(name, value)
	return r
}

// WithConfig adds settings, each as key=value.
func (r Runner) WithConfig(settings ...string) Runner {
	for _, setting := range settings {
		r.config = append(slices.Clip(r.config), "-c", setting)
	}
	return r
}

// Offline keeps a partial clone from fetching what it lacks, by a transport of its own choice.
func (r Runner) Offline() Runner { return r.WithEnv("GIT_ALLOW_PROTOCOL", "none") }

// WithoutFilters switches off the programs through which status and diff would pass a touched file.
func (r Runner) WithoutFilters(ctx context.Context) (Runner, error) {
	names, err := r.Records(ctx, "config", "--list", "--name-only", "-z")
	for _, name := range names {
		switch {
		case !strings.HasPrefix(name, "filter."):
		case strings.Contains(name, "="): // -c cannot spell it
			return r, fmt.Errorf("git's setting %s cannot be switched off", name)
		default:
			r = r.WithConfig(name + "=")
		}
	}
	return r, err
}

// Output returns what a subcommand prints.
func (r Runner) Output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.Run(ctx, nil, &out, args...)
	return out.String(), err
}

// Records returns what a subcommand prints between NULs.
func (r Runner) Records(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Output(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Run runs a subcommand with streams, which may be nil. Its error holds git's complaint.
func (r Runner) Run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	program := r.env.Program("git")
	if program == "" {
		return errors.New("git is not installed, or not on PATH")
	}
	var complaint strings.Builder
	cmd := shell.Exec(ctx, program, slices.Concat([]string{"--no-pager"}, r.config, args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &complaint
	err := cmd.Run()
	if err != nil && complaint.Len() > 0 {
		return fmt.Errorf("git %s: %s", args[0], strings.TrimPrefix(strings.TrimSpace(complaint.String()), "fatal: "))
	}
	return err
}
