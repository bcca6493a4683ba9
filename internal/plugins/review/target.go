package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"archimedes/internal/sys/git"
)

// Request says what to review. With none of Target, Commit, Branch and Base, that is the uncommitted work.
type Request struct {
	// Target is a commit, a branch or a range, as a person would type it.
	Target string `json:"target,omitzero"`
	Commit string `json:"commit,omitzero"`
	// Branch is compared with Base, from where they parted. They default to HEAD and to the default branch.
	Branch string `json:"branch,omitzero"`
	Base   string `json:"base,omitzero"`
	// Focus is what the person wants looked at.
	Focus string `json:"focus,omitzero"`
}

// ParseRequest reads the words of a command: options, or else a target, and then a focus.
func ParseRequest(words []string) (r Request, err error) {
	options := map[string]*string{"--commit": &r.Commit, "--branch": &r.Branch, "--base": &r.Base}
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		name, value, joined := strings.Cut(words[0], "=")
		words = words[1:]
		switch {
		case name == "--" || name == "--uncommitted":
			r.Focus = strings.Join(words, " ")
			return r, nil
		case options[name] == nil:
			return r, fmt.Errorf("there is no option %s: use --commit, --branch or --base", name)
		case !joined && len(words) > 0:
			value, words = words[0], words[1:]
		}
		if value == "" {
			return r, fmt.Errorf("%s needs a name", name)
		}
		*options[name] = value
	}
	return r.With(words), nil
}

// With adds the words that follow the options.
func (r Request) With(words []string) Request {
	if r.Commit+r.Branch+r.Base == "" && len(words) > 0 {
		r.Target, words = words[0], words[1:]
	}
	r.Focus = strings.Join(words, " ")
	return r
}

// target is the two ends of a change, by their ids. to is "" for the files on disk.
type target struct {
	title, from, to string
}

type repository struct {
	git git.Runner
	top string
}

// ask returns a subcommand's one line, or "" if it fails.
func (r repository) ask(ctx context.Context, args ...string) string {
	out, err := r.git.Output(ctx, args...)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(out)
}

// commit returns the id that a name stands for, or "". No other command gets what a person typed.
func (r repository) commit(ctx context.Context, name string) string {
	if name == "" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "^") {
		return ""
	}
	return r.ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
}

func (r repository) isBranch(ctx context.Context, name string) bool {
	return name != "HEAD" && !strings.ContainsAny(name, "~^@") &&
		cmp.Or(r.commit(ctx, "refs/heads/"+name), r.commit(ctx, "refs/remotes/"+name)) != ""
}

// orEmpty is for the parent that a first commit lacks.
func (r repository) orEmpty(ctx context.Context, id string) string {
	if id != "" {
		return id
	}
	return r.ask(ctx, "hash-object", "-t", "tree", "--stdin")
}

// interpret returns the request without a Target.
func (r repository) interpret(ctx context.Context, asked Request) Request {
	name := asked.Target
	asked.Target = ""
	base, branch, isRange := strings.Cut(name, "..")
	isWord := !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	isSentence := strings.Contains(name, " ") || isWord && asked.Focus != ""
	switch {
	case name == "":
	case isSentence && r.commit(ctx, name) == "":
		asked.Focus = strings.TrimSpace(name + " " + asked.Focus)
	case isRange:
		asked.Base, asked.Branch = cmp.Or(base, "HEAD"), cmp.Or(strings.TrimPrefix(branch, "."), "HEAD")
	case r.isBranch(ctx, name):
		// "/review main" on a branch of one's own can only mean the work since main.
		isDefault := strings.TrimPrefix(name, "origin/") == strings.TrimPrefix(r.defaultBranch(ctx), "origin/")
		if isDefault && name != r.currentBranch(ctx) {
			asked.Base = name
		} else {
			asked.Branch = name
		}
	default:
		asked.Commit = name
	}
	return asked
}

func (r repository) currentBranch(ctx context.Context) string {
	return cmp.Or(r.ask(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"), "HEAD")
}

// defaultBranch prefers the remote's, which is what a branch will be merged into.
func (r repository) defaultBranch(ctx context.Context) string {
	remote := r.ask(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
	for _, name := range []string{remote, "origin/main", "origin/master", "main", "master", "trunk", "develop"} {
		if r.commit(ctx, name) != "" {
			return name
		}
	}
	return ""
}

func (r repository) resolve(ctx context.Context, asked Request) (target, error) {
	for _, name := range []string{asked.Commit, asked.Branch, asked.Base} {
		if name != "" && r.commit(ctx, name) == "" {
			return target{}, fmt.Errorf("there is no commit or branch %q", name)
		}
	}
	switch {
	case asked.Commit != "" && asked.Branch+asked.Base != "":
		return target{}, errors.New("--commit cannot be used with --branch or --base")
	case asked.Commit != "":
		return r.ofCommit(ctx, r.commit(ctx, asked.Commit))
	case asked.Branch+asked.Base == "":
		return target{title: "the uncommitted work", from: r.orEmpty(ctx, r.commit(ctx, "HEAD"))}, nil
	}
	branch, base := cmp.Or(asked.Branch, r.currentBranch(ctx)), cmp.Or(asked.Base, r.defaultBranch(ctx))
	if base == "" {
		return target{}, fmt.Errorf("name the branch that %s is to be compared with, by --base", branch)
	}
	t := target{title: branch + " against " + base, to: r.commit(ctx, branch)}
	t.from = r.ask(ctx, "merge-base", r.commit(ctx, base), t.to)
	if t.from == "" {
		return t, fmt.Errorf("%s and %s have no commit in common here", branch, base)
	}
	return t, nil
}

func (r repository) ofCommit(ctx context.Context, id string) (target, error) {
	parent := r.commit(ctx, id+"^")
	header, _, _ := strings.Cut(r.ask(ctx, "cat-file", "commit", id), "\n\n")
	if parent == "" && strings.Contains(header, "\nparent ") {
		return target{}, errors.New("this clone is too shallow to have the commit's parent: run git fetch --deepen 1")
	}
	return target{title: fmt.Sprintf("commit %.8s", id), from: r.orEmpty(ctx, parent), to: id}, nil
}
